package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressLineTest {
    @Test
    void aLogGetsALineForEachTenthOnceTheRunIsLong() {
        StringWriter log = new StringWriter();
        AtomicLong nanos = new AtomicLong();
        try (ProgressLine progress = new ProgressLine(new PrintWriter(log), false, nanos::get)) {
            progress.accept(0.125);
            nanos.set(Duration.ofSeconds(3).toNanos());
            List.of(0.25, 0.26, 0.5).forEach(progress::accept);
        }

        assertThat(log.toString().lines()).containsExactly("replaying: 25%", "replaying: 50%");
    }
}
