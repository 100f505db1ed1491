/** A live cluster, reached with fabric8's configuration, credentials and HTTP client. */
@NullMarked
package io.gpuberth.kube.live;

import org.jspecify.annotations.NullMarked;
