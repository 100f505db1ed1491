package io.gpuberth.model.amd;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunTimersTest {
    @Test
    void eachTimerStartsWhenItsStepOrReportIsFirstSeen() {
        RunTimers timers = new RunTimers(Instant.EPOCH);
        List<Report> retry = List.of(new Report(7, "cpx", Report.Result.RETRYING, ""));

        assertThat(timers.see(Run.Step.PARTITIONING, List.of(), Instant.ofEpochSecond(10)))
                .isTrue();
        assertThat(timers.see(Run.Step.PARTITIONING, retry, Instant.ofEpochSecond(30)))
                .isFalse();
        assertThat(timers.see(Run.Step.PARTITIONING, retry, Instant.ofEpochSecond(40)))
                .isFalse();

        assertThat(timers.waited(Instant.ofEpochSecond(45)))
                .isEqualTo(new Procedure.Waited(Duration.ofSeconds(35), Duration.ofSeconds(15)));
    }
}
