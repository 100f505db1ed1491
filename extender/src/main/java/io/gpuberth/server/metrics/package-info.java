/** Prometheus metrics. docs/metrics.md lists them. */
@NullMarked
package io.gpuberth.server.metrics;

import org.jspecify.annotations.NullMarked;
