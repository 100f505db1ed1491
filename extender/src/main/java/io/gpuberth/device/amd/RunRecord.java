package io.gpuberth.device.amd;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Run;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The stored form of a {@link Run}, in the node annotation {@link AmdKeys#RUN}. Unknown fields are ignored. */
public final class RunRecord {
    private static final int VERSION = 1;
    private static final int MAX_NOTE = 600;

    private RunRecord() {}

    public static String write(Run run) {
        Run.Marks marks = run.marks();
        ObjectNode record = Json.object()
                .put("version", VERSION)
                .put("id", run.id())
                .put("origin", run.origin().label())
                .put("profile", run.profile())
                .put("gpus", run.gpus())
                .put("dropLabel", run.dropLabel())
                .put("step", run.step().label())
                .put("since", run.since().toString())
                .put("taintAdded", marks.taint() == null ? "" : marks.taint().toString())
                .put("asked", marks.asked())
                .put("pluginSeen", marks.pluginSeen())
                .put("eventsAfter", marks.eventsAfter())
                .put("note", Text.line(run.note(), MAX_NOTE));
        return record.toString();
    }

    public static Run read(String text) {
        JsonNode record = Json.parse(text);
        long version = Json.count(record, "version", Integer.MAX_VALUE);
        if (version != VERSION) {
            throw new BadInput("its version is " + version + ", and this release reads version " + VERSION);
        }
        Run.Marks marks = new Run.Marks(
                Json.text(record.path("taintAdded")).isEmpty() ? null : time(record, "taintAdded"),
                record.path("asked").asBoolean(false),
                record.path("pluginSeen").asBoolean(false),
                Json.count(record, "eventsAfter", Long.MAX_VALUE));
        return new Run(
                Json.text(record.path("id")),
                word(record, "origin", Run.Origin.values()),
                Json.text(record.path("profile")),
                (int) Json.count(record, "gpus", Limits.DEVICES_PER_NODE),
                record.path("dropLabel").asBoolean(false),
                word(record, "step", Run.Step.values()),
                time(record, "since"),
                marks,
                Json.text(record.path("note")));
    }

    private static <E extends Enum<E>> E word(JsonNode record, String field, E[] allowed) {
        String text = Json.text(record.path(field));
        return Arrays.stream(allowed)
                .filter(each -> each.name().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> new BadInput(field + " " + Text.quote(text) + " is unknown"));
    }

    private static Instant time(JsonNode record, String field) {
        String text = Json.text(record.path(field));
        try {
            return OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            throw new BadInput(field + " " + Text.quote(text) + " is not a time");
        }
    }
}
