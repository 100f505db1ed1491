/** The drivers behind the figures in docs/performance.md. Start at {@link Benchmark}. */
@NullMarked
package io.gpuberth.benchmark;

import org.jspecify.annotations.NullMarked;
