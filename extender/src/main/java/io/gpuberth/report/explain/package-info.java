/** Why a pod waits, and what would make it fit. */
@NullMarked
package io.gpuberth.report.explain;

import org.jspecify.annotations.NullMarked;
