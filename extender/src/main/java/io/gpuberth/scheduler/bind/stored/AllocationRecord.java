package io.gpuberth.scheduler.bind.stored;

import static java.util.Objects.requireNonNullElse;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.RecordedDevices;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;

/** Berth's own account of a pod's devices. A plugin's annotations will not do, since some plugins erase them. */
public final class AllocationRecord {
    public static final String KEY = "gpuberth.io/allocation";
    private static final int VERSION = 1;

    /** Written with {@link StoredGrant}s, but read with trees, so that one damaged field does not hide the others. */
    private record StoredAllocation<G>(
            int version, @Nullable String uid, @Nullable List<G> devices) {}

    private record StoredGrant(String container, String resource, String id, long memory, int cores) {}

    private AllocationRecord() {}

    public static String write(String uid, List<Grant> grants) {
        List<StoredGrant> devices = grants.stream()
                .map(grant -> new StoredGrant(
                        grant.container(), grant.resource(), grant.device(), grant.memory(), grant.cores()))
                .toList();
        return Json.MAPPER.writeValueAsString(new StoredAllocation<>(VERSION, uid, devices));
    }

    /** Whether Berth placed the pod. A record that came with a copied manifest names another UID. */
    public static boolean isOn(PodFacts pod) {
        return !pod.uid().isEmpty() && pod.annotation(KEY).contains('"' + pod.uid() + '"');
    }

    /** The grants as recorded, not yet checked against the pod's limits. */
    public static List<Grant> read(String text, String uid) {
        return read(text, uid, defect -> {});
    }

    /** As much of the pod's record as can be read. */
    public static RecordedDevices of(PodFacts pod) {
        List<String> defects = new ArrayList<>();
        try {
            List<Grant> entries = read(pod.annotation(KEY), pod.uid(), defects::add);
            return RecordedDevices.inAnnotation(KEY, entries, defects.isEmpty() ? "" : defects.get(0));
        } catch (BadInput e) {
            return RecordedDevices.inAnnotation(KEY, List.of(), e.getMessage());
        }
    }

    /** An amount that cannot be read is the largest there is. */
    static List<Grant> read(String text, String uid, Consumer<String> defects) {
        String expected = "a record of version " + VERSION;
        StoredAllocation<JsonNode> record = StoredJson.read(text, new TypeReference<>() {}, expected);
        if (record == null || record.version() != VERSION) {
            throw new BadInput("it is not " + expected);
        }
        if (!uid.equals(requireNonNullElse(record.uid(), ""))) {
            throw new BadInput("it was written for another pod");
        }
        List<Grant> grants = new ArrayList<>();
        for (JsonNode device : requireNonNullElse(record.devices(), List.<JsonNode>of())) {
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
            defects.accept(e.getMessage());
            return most;
        }
    }
}
