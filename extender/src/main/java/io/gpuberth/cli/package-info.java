/** The command line. */
@NullMarked
package io.gpuberth.cli;

import org.jspecify.annotations.NullMarked;
