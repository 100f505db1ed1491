/** Repartitions AMD nodes through AMD's Device Config Manager, by command and on demand. */
@NullMarked
package io.gpuberth.device.amd.partition;

import org.jspecify.annotations.NullMarked;
