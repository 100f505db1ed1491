/** How many new nodes the waiting pods need. */
@NullMarked
package io.gpuberth.model.scaleup;

import org.jspecify.annotations.NullMarked;
