/** Devices, demands and the one fit algorithm. Nothing here does I/O, reads a clock or starts a thread. */
@NullMarked
package io.gpuberth.model;

import org.jspecify.annotations.NullMarked;
