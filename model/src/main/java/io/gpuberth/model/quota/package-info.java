/** What a pod costs a quota on device memory or cores, and whether the quota covers that. */
@NullMarked
package io.gpuberth.model.quota;

import org.jspecify.annotations.NullMarked;
