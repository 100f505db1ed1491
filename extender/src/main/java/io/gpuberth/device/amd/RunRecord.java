package io.gpuberth.device.amd;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Run;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Objects;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.json.JsonMapper;

/** The stored form of a {@link Run}, in the node annotation {@link AmdKeys#RUN}. Unknown fields are ignored. */
public record RunRecord(
        int version,
        String id,
        String origin,
        String profile,
        int gpus,
        boolean dropLabel,
        String step,
        String since,
        String taintAdded,
        boolean asked,
        boolean pluginSeen,
        long eventsAfter,
        String note) {
    private static final int VERSION = 1;
    private static final int MAX_NOTE = 600;

    /** An absent field is empty, 0 or false. */
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .changeDefaultNullHandling(any -> JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY))
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT, DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .build();

    public static String write(Run run) {
        Run.Marks marks = run.marks();
        return MAPPER.writeValueAsString(new RunRecord(
                VERSION,
                run.id(),
                run.origin().label(),
                run.profile(),
                run.gpus(),
                run.dropLabel(),
                run.step().label(),
                run.since().toString(),
                Objects.toString(marks.taint(), ""),
                marks.asked(),
                marks.pluginSeen(),
                marks.eventsAfter(),
                Text.line(run.note(), MAX_NOTE)));
    }

    public static Run read(String text) {
        JsonNode record = Json.parse(text);
        // First, since another version's fields may have other types.
        long version = Json.count(record, "version", Integer.MAX_VALUE);
        if (version != VERSION) {
            throw new BadInput("its version is " + version + ", and this release reads version " + VERSION);
        }
        try {
            return MAPPER.treeToValue(record, RunRecord.class).toRun();
        } catch (JacksonException e) {
            throw new BadInput(e.getPath().get(0).getPropertyName() + " has a value of the wrong type");
        }
    }

    private Run toRun() {
        if (gpus < 0 || gpus > Limits.DEVICES_PER_NODE || eventsAfter < 0) {
            throw new BadInput("gpus or eventsAfter is out of range");
        }
        Instant taint = taintAdded.isEmpty() ? null : time("taintAdded", taintAdded);
        return new Run(
                id,
                word("origin", origin, Run.Origin.values()),
                profile,
                gpus,
                dropLabel,
                word("step", step, Run.Step.values()),
                time("since", since),
                new Run.Marks(taint, asked, pluginSeen, eventsAfter),
                note);
    }

    private static <E extends Enum<E>> E word(String field, String text, E[] allowed) {
        return Arrays.stream(allowed)
                .filter(each -> each.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new BadInput(field + " " + Text.quote(text) + " is unknown"));
    }

    private static Instant time(String field, String text) {
        try {
            return OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            throw new BadInput(field + " " + Text.quote(text) + " is not a time");
        }
    }
}
