/** Sums over the cluster: by vendor and by namespace. */
@NullMarked
package io.gpuberth.report.usage;

import org.jspecify.annotations.NullMarked;
