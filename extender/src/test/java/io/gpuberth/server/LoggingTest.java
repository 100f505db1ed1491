package io.gpuberth.server;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import io.gpuberth.input.Json;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.event.KeyValuePair;

class LoggingTest {
    private static final String PRINTABLE = "[^\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]*";

    @Test
    void writesFieldsAfterTheMessage() {
        LoggingEvent event = event("Not bound", "no \"room\" left");

        assertThat(Logging.text(event))
                .isEqualTo("1970-01-01T00:00:01.500Z WARN Not bound why=\"no \\\"room\\\" left\"");
        assertThat(Logging.text(event("Bound", "a/b"))).endsWith(" WARN Bound why=a/b");
        assertThat(Logging.json(event)).isEqualTo("""
                {"time":"1970-01-01T00:00:01.500Z","level":"warn","message":"Not bound","why":"no \\"room\\" left"}""");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\nb", "a\r\nb", "a\u001b[2Jb", "a\u0085b", "a\u2028b", "a\u202eb", "a\0b", "a\u009bb"})
    void anyTextStaysOnOnePrintableLine(String text) {
        LoggingEvent event = event(text, text);

        assertThat(Logging.text(event)).matches(PRINTABLE);
        assertThat(Logging.json(event)).matches(PRINTABLE);
        assertThat(Json.parse(Logging.json(event)).path("why").asString()).isEqualTo(text);
    }

    @Test
    void aValueCannotPassForAnotherField() {
        assertThat(Logging.text(event("Bound", "a\nnode=b"))).endsWith(" why=\"a\\nnode=b\"");
    }

    @Test
    void aStackTraceIsAField() {
        LoggingEvent event = event("Internal fault", "");
        event.setThrowableProxy(new ThrowableProxy(new IllegalStateException("broken")));

        assertThat(Logging.text(event)).matches(PRINTABLE).contains("trace=\"java.lang.IllegalStateException: broken");
        assertThat(Json.parse(Logging.json(event)).path("trace").asString()).contains("aStackTraceIsAField");
    }

    @Test
    void longTextIsCut() {
        LoggingEvent event = event("x".repeat(100_000), "y".repeat(100_000));

        assertThat(Logging.text(event)).hasSizeLessThan(10_000);
        assertThat(Logging.json(event)).hasSizeLessThan(20_000);
    }

    private static LoggingEvent event(String message, String why) {
        LoggingEvent event = new LoggingEvent();
        event.setInstant(Instant.ofEpochMilli(1_500));
        event.setLevel(Level.WARN);
        event.setMessage(message);
        event.addKeyValuePair(new KeyValuePair("why", why));
        return event;
    }
}
