/** What {@code berth simulate} reads and writes around the replay in the model. */
@NullMarked
package io.gpuberth.report.simulate;

import org.jspecify.annotations.NullMarked;
