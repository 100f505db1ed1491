/** The cluster as this replica sees it: watches in, one immutable view per node out. */
@NullMarked
package io.gpuberth.scheduler.cache;

import org.jspecify.annotations.NullMarked;
