/** Why a pod is Pending, including the causes that are the scheduler's and not Berth's. */
@NullMarked
package io.gpuberth.explain;

import org.jspecify.annotations.NullMarked;
