package io.gpuberth.model.amd;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How long a run has waited. A timer starts when its step or report is first seen here, so a resumed step gets its full
 * time and no two machines' clocks are compared. Not thread-safe.
 */
public final class RunTimers {
    private Run.@Nullable Step step;
    private Instant stepSeen;
    private long newestReport;
    private Instant reportSeen;

    public RunTimers(Instant now) {
        stepSeen = now;
        reportSeen = now;
    }

    /** Notes what is seen now, and returns whether the step is new. */
    public boolean see(Run.Step current, List<Report> reports, Instant now) {
        long newest = reports.stream().mapToLong(Report::version).max().orElse(0);
        if (newest != newestReport) {
            newestReport = newest;
            reportSeen = now;
        }
        boolean isNew = current != step;
        if (isNew) {
            step = current;
            stepSeen = now;
        }
        return isNew;
    }

    public Procedure.Waited waited(Instant now) {
        return new Procedure.Waited(inStep(now), Duration.between(reportSeen, now));
    }

    public Duration inStep(Instant now) {
        return Duration.between(stepSeen, now);
    }
}
