package io.gpuberth.device.amd;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Mode;
import io.gpuberth.model.amd.Profile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Reads DCM's {@code config.json} as DCM does: keys in any case, unknown ones ignored, values exact. */
final class ConfigJson {
    static final String KEY = "config.json";

    private static final Pattern LABEL_VALUE = Pattern.compile("[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?");

    private ConfigJson() {}

    /** A faulty profile comes back with its faults, and harms no other. */
    static SortedMap<String, Profile> parse(String text) {
        JsonNode listed = field(Json.parse(text), "gpu-config-profiles");
        if (!listed.isObject()) {
            throw new BadInput("no \"gpu-config-profiles\" object");
        }
        SortedMap<String, Profile> profiles = new TreeMap<>();
        listed.properties().forEach(each -> profiles.put(each.getKey(), profile(each.getKey(), each.getValue())));
        return Collections.unmodifiableSortedMap(profiles);
    }

    private static Profile profile(String name, JsonNode body) {
        Set<String> faults = new LinkedHashSet<>();
        if (!LABEL_VALUE.matcher(name).matches()) {
            faults.add("its name cannot be the value of a label");
        }
        List<Profile.Entry> entries = new ArrayList<>();
        for (JsonNode entry : list(body, "profiles", faults)) {
            Optional<Mode.Compute> compute = word(entry, "computePartition", Mode.Compute.values(), faults);
            Optional<Mode.Memory> memory = word(entry, "memoryPartition", Mode.Memory.values(), faults);
            JsonNode count = field(entry, "numGPUsAssigned");
            int gpus = count.isMissingNode() ? 0 : number(count, "numGPUsAssigned", faults);
            if (compute.isPresent() && memory.isPresent()) {
                entries.add(new Profile.Entry(new Mode(compute.get(), memory.get()), gpus));
            }
        }
        List<Integer> skipped = list(field(body, "skippedGPUs"), "ids", faults).stream()
                .map(id -> number(id, "the skipped id", faults))
                .toList();
        return new Profile(name, List.copyOf(entries), skipped, List.copyOf(faults));
    }

    private static List<JsonNode> list(JsonNode object, String key, Set<String> faults) {
        JsonNode value = field(object, key);
        if (!value.isArray() && !value.isMissingNode()) {
            faults.add(key + " is not a list");
        }
        return value.isArray() ? value.valueStream().toList() : List.of();
    }

    private static <E extends Enum<E>> Optional<E> word(JsonNode entry, String key, E[] allowed, Set<String> faults) {
        String text = Json.text(field(entry, key));
        Optional<E> found =
                Arrays.stream(allowed).filter(each -> each.name().equals(text)).findFirst();
        if (found.isEmpty()) {
            // TPX is read so that a plan can say why DCM rejects it, but it is nothing to suggest.
            faults.add(key + " " + Text.quote(text) + " is not one of "
                    + Arrays.stream(allowed)
                            .filter(each -> !each.equals(Mode.Compute.TPX))
                            .map(Enum::name)
                            .collect(Collectors.joining(", ")));
        }
        return found;
    }

    private static int number(JsonNode value, String what, Set<String> faults) {
        if (value.isInt() && value.intValue() >= 0 && value.intValue() <= Limits.DEVICES_PER_NODE) {
            return value.intValue();
        }
        faults.add(what + " " + Text.line(value.toString(), 32) + " is not a whole number from 0 to "
                + Limits.DEVICES_PER_NODE);
        return 0;
    }

    /** As in Go, the last match wins. */
    private static JsonNode field(JsonNode object, String key) {
        return object.properties().stream()
                .filter(each ->
                        each.getKey().equalsIgnoreCase(key) && !each.getValue().isNull())
                .map(Map.Entry::getValue)
                .reduce(Json.MAPPER.missingNode(), (earlier, later) -> later);
    }
}
