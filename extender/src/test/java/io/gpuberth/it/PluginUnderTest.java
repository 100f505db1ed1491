package io.gpuberth.it;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.Locale;

/** The plugins that need a hand-off, each with a node on which every one of its pods takes a card of its own. */
enum PluginUnderTest {
    BIREN,
    GPUSHARE,
    NVIDIA;

    /** The MiB that an NVIDIA pod takes. */
    static final int NVIDIA_SHARE = 13_000;

    /** A name that no other plugin's object has. */
    String named(Object suffix) {
        return name().toLowerCase(Locale.ROOT) + "-" + suffix;
    }

    NodeFixture node(Object suffix, int cards) {
        return switch (this) {
            case BIREN -> NodeFixture.biren(named(suffix), cards);
            case GPUSHARE -> NodeFixture.gpushare(named(suffix), cards, 16);
            case NVIDIA -> NodeFixture.nvidia(named(suffix), cards, 24_000);
        };
    }

    PodFixture pod(Object suffix) {
        return switch (this) {
            case BIREN -> PodFixture.pod(named(suffix), Keys.BIREN, 1);
            case GPUSHARE -> PodFixture.pod(named(suffix), Keys.GPU_MEM, 9);
            case NVIDIA -> PodFixture.pod(named(suffix), Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, NVIDIA_SHARE);
        };
    }
}
