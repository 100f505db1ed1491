/** Who is on each device, and why a pod waits: reports for the commands and the web page. Nothing here writes. */
@NullMarked
package io.gpuberth.report.explain;

import org.jspecify.annotations.NullMarked;
