package io.gpuberth.report;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;

/** Ages of the timestamps in Kubernetes objects. */
public final class Ages {
    private Ages() {}

    /** False for text that is not a time. */
    public static boolean isOlder(String timestamp, Duration age, Instant now) {
        try {
            return OffsetDateTime.parse(timestamp).toInstant().plus(age).isBefore(now);
        } catch (DateTimeParseException notATime) {
            return false;
        }
    }
}
