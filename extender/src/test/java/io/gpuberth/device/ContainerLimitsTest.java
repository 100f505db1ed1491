package io.gpuberth.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Lifetime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContainerLimitsTest {
    @ParameterizedTest
    @CsvSource({"2500m, 3, 3", "lots, 100, 1000000", "-1, 100, 1000000"})
    void anOddLimitIsAFaultAndNeverReadsAsLess(String text, int count, long memory) {
        PodSpec.Container container = new PodSpec.Container("main", Lifetime.APP, Map.of("a/b", text));
        List<String> faults = new ArrayList<>();

        assertThat(ContainerLimits.of(container, "a/b", 100, faults::add)).isEqualTo(count);
        assertThat(ContainerLimits.memory(container, "a/b", bytes -> "", faults::add))
                .isEqualTo(memory);
        assertThat(faults).containsOnly("a/b: " + text + " in container \"main\" is not a whole number");
    }
}
