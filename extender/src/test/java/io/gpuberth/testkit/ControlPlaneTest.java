package io.gpuberth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Optional;
import org.junit.jupiter.api.Test;

class ControlPlaneTest {
    @Test
    void havingNoProgramsAndNoDockerIsAFailureInCi() {
        assertThatThrownBy(() -> ControlPlane.start(Optional.empty(), () -> false, true))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("Install micromamba", "CI=true");
    }
}
