/** Flags, {@code BERTH_*} variables and the settings file, in that order of precedence. */
@NullMarked
package io.gpuberth.settings;

import org.jspecify.annotations.NullMarked;
