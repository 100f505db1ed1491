/** What {@code berth simulate} reads and writes around the replay in the model. */
@NullMarked
package io.gpuberth.simulate;

import org.jspecify.annotations.NullMarked;
