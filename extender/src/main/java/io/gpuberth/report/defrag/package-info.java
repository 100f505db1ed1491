/** The planning half of {@code berth defrag}. It only reads. */
@NullMarked
package io.gpuberth.report.defrag;

import org.jspecify.annotations.NullMarked;
