/** Reports on a cluster. They read, and never write. */
@NullMarked
package io.gpuberth.report;

import org.jspecify.annotations.NullMarked;
