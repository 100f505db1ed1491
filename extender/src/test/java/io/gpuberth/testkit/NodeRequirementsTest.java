package io.gpuberth.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeRequirementsTest {
    @Test
    void inCiAMissingRuntimeIsAFailureThatNamesIt(@TempDir Path empty) {
        assertThatThrownBy(() -> NodeRequirements.find(Optional.empty(), empty, true))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("containerd", empty.toString(), "CI=true");
    }
}
