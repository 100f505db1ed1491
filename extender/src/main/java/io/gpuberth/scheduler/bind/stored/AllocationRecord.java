package io.gpuberth.scheduler.bind.stored;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.device.RecordedDevices;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Berth's own account of a pod's devices. A plugin's annotations will not do: Biren's erases them. */
public final class AllocationRecord {
    public static final String KEY = "gpuberth.io/allocation";
    private static final int VERSION = 1;

    private AllocationRecord() {}

    public static String write(String uid, List<Grant> grants) {
        ObjectNode record = Json.object().put("version", VERSION).put("uid", uid);
        ArrayNode devices = record.putArray("devices");
        for (Grant grant : grants) {
            devices.addObject()
                    .put("container", grant.container())
                    .put("resource", grant.resource())
                    .put("id", grant.device())
                    .put("memory", grant.memory())
                    .put("cores", grant.cores());
        }
        return new String(Json.bytes(record), UTF_8);
    }

    /** The grants as recorded, not yet checked against the pod's limits. */
    public static List<Grant> read(String text, String uid) {
        return read(text, uid, defect -> {});
    }

    /** Whether Berth placed the pod. A record that came with a copied manifest names another UID. */
    public static boolean isOn(PodFacts pod) {
        return !pod.uid().isEmpty() && pod.annotation(KEY).contains('"' + pod.uid() + '"');
    }

    /** As much of the pod's record as can be read. */
    public static RecordedDevices of(PodFacts pod) {
        List<String> defects = new ArrayList<>();
        try {
            List<Grant> entries = read(pod.annotation(KEY), pod.uid(), defects::add);
            return RecordedDevices.inAnnotation(KEY, entries, defects.isEmpty() ? "" : defects.get(0));
        } catch (BadInput e) {
            return RecordedDevices.inAnnotation(KEY, List.of(), String.valueOf(e.getMessage()));
        }
    }

    private static List<Grant> read(String text, String uid, Consumer<String> defects) {
        JsonNode record = Json.parse(text.getBytes(UTF_8));
        if (Json.count(record, "version", Integer.MAX_VALUE) != VERSION) {
            throw new BadInput("it is not a record of version " + VERSION);
        }
        if (!Json.text(record.path("uid")).equals(uid)) {
            throw new BadInput("it was written for another pod");
        }
        List<Grant> grants = new ArrayList<>();
        for (JsonNode device : record.path("devices")) {
            String id = Json.text(device.path("id"));
            if (id.isEmpty()) {
                defects.accept("an entry has no id");
                continue;
            }
            grants.add(new Grant(
                    Json.text(device.path("resource")),
                    Json.text(device.path("container")),
                    Lifetime.APP,
                    id,
                    amount(device, "memory", RecordedDevices.ALL, defects),
                    amount(device, "cores", 100, defects)));
        }
        return grants;
    }

    private static int amount(JsonNode device, String field, int most, Consumer<String> defects) {
        try {
            return (int) Json.count(device, field, most);
        } catch (BadInput e) {
            defects.accept(String.valueOf(e.getMessage()));
            return most;
        }
    }
}
