package io.gpuberth.benchmark;

import java.util.OptionalDouble;

/**
 * The figures of one run.
 *
 * @param retriedPods how many pods the scheduler reported a failed attempt for
 */
record RunResult(
        BenchmarkCase benchmarkCase,
        ExtenderKind extenderKind,
        VerbTimer.Medians verbs,
        double podsPerSecond,
        long retriedPods,
        OptionalDouble peakResidentMib) {}
