/** The narrow interface to a cluster, live or in memory, and the facts that Berth keeps of its objects. */
@NullMarked
package io.gpuberth.kube;

import org.jspecify.annotations.NullMarked;
