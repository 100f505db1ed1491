package io.gpuberth.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.KeyValuePair;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.node.ObjectNode;

/** Logs to standard error, one line per event whatever the message holds. */
public final class Logging {
    private static final int MAX_LINE = 8_000;
    private static final Pattern BARE = Pattern.compile("[!#-~]*");

    private Logging() {}

    public static void configure(boolean json, String level) {
        LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
        context.reset();
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setLayout(new LayoutBase<>() {
            @Override
            public String doLayout(ILoggingEvent event) {
                return (json ? json(event) : text(event)) + "\n";
            }
        });
        encoder.setCharset(UTF_8);
        ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.start();
        Level ours = Level.toLevel(level);
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(ours.isGreaterOrEqual(Level.WARN) ? ours : Level.WARN);
        context.getLogger("io.gpuberth").setLevel(ours);
        // It logs a port in use, which the command reports in its own words.
        context.getLogger("io.javalin.Javalin").setLevel(Level.OFF);
        // It logs the replies of an OpenID provider, which hold tokens.
        context.getLogger("io.fabric8").setLevel(Level.OFF);
    }

    static String text(ILoggingEvent event) {
        StringBuilder line =
                new StringBuilder(event.getInstant().truncatedTo(ChronoUnit.MILLIS) + " " + event.getLevel() + " ");
        line.append(event.getFormattedMessage());
        fields(event)
                .forEach((key, value) -> line.append(' ')
                        .append(key)
                        .append('=')
                        .append(BARE.matcher(value).matches() ? value : Json.MAPPER.writeValueAsString(value)));
        return Text.line(line.toString(), MAX_LINE);
    }

    static String json(ILoggingEvent event) {
        ObjectNode line = Json.object()
                .put("time", event.getInstant().truncatedTo(ChronoUnit.MILLIS).toString())
                .put("level", event.getLevel().toString().toLowerCase(Locale.ROOT))
                .put("message", Text.cut(String.valueOf(event.getFormattedMessage()), MAX_LINE));
        fields(event).forEach((key, value) -> line.put(key, Text.cut(value, MAX_LINE)));
        // JSON itself lets Unicode's line breaks and terminal escapes through.
        return Json.MAPPER.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsString(line);
    }

    private static Map<String, String> fields(ILoggingEvent event) {
        Map<String, String> fields = new LinkedHashMap<>();
        for (KeyValuePair pair : Objects.requireNonNullElse(event.getKeyValuePairs(), List.<KeyValuePair>of())) {
            fields.put(pair.key, String.valueOf(pair.value));
        }
        if (event.getThrowableProxy() != null) {
            fields.put("trace", ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
        return fields;
    }
}
