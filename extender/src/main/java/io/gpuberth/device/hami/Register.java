package io.gpuberth.device.hami;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A node's register annotation, in JSON or in the older syntax of commas and colons. */
final class Register {
    static final String MIG = "mig";
    static final String USUAL_MODE = "hami-core";

    /** The ids go into a list that these characters divide. */
    private static final Pattern ID = Pattern.compile("[^,:;\\p{Cc}]{1,200}");

    private static final int MAX_AMOUNT = Integer.MAX_VALUE;
    private static final List<String> OLD_FIELDS =
            List.of("id", "count", "devmem", "devcore", "type", "numa", "health", "index", "mode");

    /** One entry. The parts of a split card share an index; the dies of one card share a non-empty {@code card}. */
    record Entry(
            String id,
            int index,
            int slots,
            long memory,
            int cores,
            String type,
            int numa,
            String mode,
            boolean healthy,
            String card) {
        ObjectNode json() {
            ObjectNode json = Json.object()
                    .put("id", id)
                    .put("index", index)
                    .put("count", slots)
                    .put("devmem", memory)
                    .put("devcore", cores)
                    .put("type", type)
                    .put("numa", numa)
                    .put("mode", mode)
                    .put("health", healthy);
            if (!card.isEmpty()) {
                json.putObject("custominfo").put("AIC", card);
            }
            return json;
        }
    }

    private Register() {}

    /** Sorted, since the plugins' order is not stable. */
    static List<Entry> parse(String text) {
        return entries(
                text.stripLeading().startsWith("[") || text.strip().equals("null")
                        ? Json.parse(text)
                        : oldSyntax(text));
    }

    static List<Entry> entries(JsonNode list) {
        if (list.size() > Limits.DEVICES_PER_NODE) {
            throw new BadInput("it lists more than the limit of " + Limits.DEVICES_PER_NODE + " devices");
        }
        Map<String, Entry> byId = new HashMap<>();
        for (JsonNode each : list) {
            Entry entry = entry(each);
            if (byId.put(entry.id(), entry) != null) {
                throw new BadInput("it lists " + Text.quote(entry.id()) + " twice");
            }
        }
        return byId.values().stream()
                .sorted(Comparator.comparingInt(Entry::index)
                        .thenComparingInt(entry -> entry.id().length())
                        .thenComparing(Entry::id))
                .toList();
    }

    private static Entry entry(JsonNode entry) {
        String id = Json.text(entry.path("id"));
        if (!ID.matcher(id).matches()) {
            throw new BadInput(Text.quote(id) + " is not a device id");
        }
        return new Entry(
                id,
                (int) Json.count(entry, "index", MAX_AMOUNT),
                (int) Json.count(entry, "count", 1_000_000),
                Json.count(entry, "devmem", MAX_AMOUNT),
                (int) Json.count(entry, "devcore", 1_000_000),
                Json.text(entry.path("type")),
                entry.path("numa").asInt(0),
                Json.text(entry.path("mode")).toLowerCase(Locale.ROOT),
                entry.path("health").asBoolean(false),
                Json.text(entry.path("custominfo").path("AIC")));
    }

    private static JsonNode oldSyntax(String text) {
        ArrayNode list = Json.MAPPER.createArrayNode();
        for (String device : text.strip().split(":", -1)) {
            String[] values = device.split(",", -1);
            if (values.length == 7 || values.length == 9) {
                ObjectNode entry = list.addObject().put("mode", USUAL_MODE);
                for (int i = 0; i < values.length; i++) {
                    entry.set(OLD_FIELDS.get(i), oldValue(OLD_FIELDS.get(i), values[i]));
                }
            } else if (!device.isEmpty()) {
                throw new BadInput(Text.quote(device) + " is neither JSON nor a device of 7 or 9 fields");
            }
        }
        return list;
    }

    private static JsonNode oldValue(String field, String value) {
        try {
            return switch (field) {
                case "id", "type", "mode" -> Json.MAPPER.stringNode(value);
                case "health" -> Json.MAPPER.booleanNode(Boolean.parseBoolean(value));
                default -> Json.MAPPER.getNodeFactory().numberNode(Integer.parseInt(value));
            };
        } catch (NumberFormatException e) {
            throw new BadInput(field + " is " + Text.quote(value) + ", not a whole number");
        }
    }
}
