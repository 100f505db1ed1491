/** Prometheus metrics. docs/metrics.md lists them. */
@NullMarked
package io.gpuberth.metrics;

import org.jspecify.annotations.NullMarked;
