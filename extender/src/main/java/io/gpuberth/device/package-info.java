/** Translation between what a device plugin publishes or reads and the model. A vendor decides nothing. */
@NullMarked
package io.gpuberth.device;

import org.jspecify.annotations.NullMarked;
