package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.testkit.GivenDevice;
import java.util.List;
import org.junit.jupiter.api.Test;

class CardUsageTest {
    @Test
    void aRunningPodCountsAgainstItsOwnCardOnly() {
        var usage = new CardUsage(NodeKind.GPUSHARE, List.of(new RunningPod("a", 3, 10_000)));
        usage.add("b", share("3", 16_384));
        usage.add("a", share("2", 16_384));
        usage.add("a", share("3", 6384));

        assertThatThrownBy(() -> usage.add("a", share("3", 1))).hasMessageContaining("card 3 of a is overfilled");
    }

    private static GivenDevice share(String card, int mebibytes) {
        return new GivenDevice(
                card, new GivenDevice.Amount(0, mebibytes, 0), new GivenDevice.Amount(0, NodeKind.CARD_MIB, 0));
    }
}
