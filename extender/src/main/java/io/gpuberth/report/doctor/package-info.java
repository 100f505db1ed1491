/** Checks of an installation, each finding with its remedy. Nothing here writes. */
@NullMarked
package io.gpuberth.report.doctor;

import org.jspecify.annotations.NullMarked;
