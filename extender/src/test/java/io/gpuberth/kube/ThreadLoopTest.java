package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ThreadLoopTest {
    @Test
    void codeForTheLoopRunsNowhereElse() {
        try (ThreadLoop loop = new ThreadLoop()) {
            assertThat(CompletableFuture.runAsync(loop::assertOnLoop, loop)).succeedsWithin(Duration.ofSeconds(30));
            assertThatIllegalStateException()
                    .isThrownBy(loop::assertOnLoop)
                    .withMessageContaining(Thread.currentThread().getName());
        }
    }
}
