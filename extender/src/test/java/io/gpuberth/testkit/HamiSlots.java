package io.gpuberth.testkit;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** One of HAMi's device annotations: a slot for each container, and in it the devices. */
record HamiSlots(List<List<Entry>> slots) {
    record Entry(String id, String type, long memory, long cores) {}

    /** Like the plugins, reads an annotation with a short entry as empty. */
    static HamiSlots of(JsonNode pod, String key) {
        var slots = new ArrayList<List<Entry>>();
        for (String slot : Manifests.annotation(pod, key).split(";", -1)) {
            var entries = new ArrayList<Entry>();
            for (String entry : slot.split(":", -1)) {
                String[] fields = entry.split(",", -1);
                if (fields.length >= 4) {
                    entries.add(new Entry(fields[0], fields[1], number(fields[2]), number(fields[3])));
                } else if (fields.length > 1) {
                    return new HamiSlots(List.of());
                }
            }
            slots.add(entries);
        }
        return new HamiSlots(slots);
    }

    List<String> ids(int container) {
        return container < slots.size()
                ? slots.get(container).stream().map(Entry::id).toList()
                : List.of();
    }

    HamiSlots withoutEmpty() {
        return new HamiSlots(slots.stream().filter(slot -> !slot.isEmpty()).toList());
    }

    /** The first filled slot, or an empty list. */
    List<Entry> next() {
        return slots.stream().filter(slot -> !slot.isEmpty()).findFirst().orElse(List.of());
    }

    /** The annotation with the first filled slot emptied. */
    String eraseNext() {
        int erased = slots.indexOf(next());
        var text = new StringBuilder();
        for (int i = 0; i < slots.size(); i++) {
            for (Entry entry : i == erased ? List.<Entry>of() : slots.get(i)) {
                text.append(entry.id + "," + entry.type + "," + entry.memory + "," + entry.cores + ":");
            }
            text.append(';');
        }
        return text.toString();
    }

    private static long number(String text) {
        return text.matches("\\d{1,9}") ? Long.parseLong(text) : 0;
    }
}
