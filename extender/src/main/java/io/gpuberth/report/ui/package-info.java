/** The web page and its JSON API. Nothing here writes. */
@NullMarked
package io.gpuberth.report.ui;

import org.jspecify.annotations.NullMarked;
