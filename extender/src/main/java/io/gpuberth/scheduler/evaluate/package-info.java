/** Whether a pod fits a node, at what cost, and which pods would have to leave. It reads memory only. */
@NullMarked
package io.gpuberth.scheduler.evaluate;

import org.jspecify.annotations.NullMarked;
