package io.gpuberth.benchmark;

import java.util.Locale;

/** What can be measured. docs/performance.md describes each case. */
enum BenchmarkCase {
    SEVEN_SIZES(NodeKind.GPUSHARE),
    ALL_SIZES(NodeKind.GPUSHARE),
    NVIDIA(NodeKind.NVIDIA),
    QUOTA(NodeKind.NVIDIA);

    private final NodeKind nodeKind;

    BenchmarkCase(NodeKind nodeKind) {
        this.nodeKind = nodeKind;
    }

    NodeKind nodeKind() {
        return nodeKind;
    }

    PodSizes sizes(int queueLength) {
        return this == SEVEN_SIZES ? PodSizes.seven(queueLength) : PodSizes.allDifferent(queueLength);
    }

    /** As it is typed on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
