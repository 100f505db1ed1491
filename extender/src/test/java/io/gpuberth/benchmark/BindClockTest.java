package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class BindClockTest {
    private final AtomicLong nanos = new AtomicLong();
    private final BindClock clock = new BindClock(List.of("a", "b", "c"), nanos::get);

    @Test
    void theRateRunsFromTheFirstBindToTheLast() {
        bindAfter(Duration.ofSeconds(7), "b");
        bindAfter(Duration.ofMillis(100), "a");
        bindAfter(Duration.ofMillis(400), "c");
        bindAfter(Duration.ofSeconds(1), "not-in-the-queue");

        assertThat(clock.podsPerSecond()).isEqualTo(4);
    }

    @Test
    void aPodThatStaysUnboundIsNamed() {
        bindAfter(Duration.ZERO, "a");
        bindAfter(Duration.ZERO, "c");
        nanos.addAndGet(BindClock.LONGEST_STALL.toNanos() + 1);

        assertThatThrownBy(() -> clock.awaitAll(() -> {})).hasMessageContaining("1 of 3 pods stay unbound, such as b");
    }

    private void bindAfter(Duration time, String pod) {
        nanos.addAndGet(time.toNanos());
        clock.bound(pod);
    }
}
