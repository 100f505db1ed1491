package io.gpuberth.testkit;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** One of HAMi's device annotations: a list of devices for each container. */
record HamiDeviceLists(List<List<ListedDevice>> lists) {
    record ListedDevice(String id, String type, long memory, long cores) {}

    /** Like the plugins, reads an annotation with a short entry as empty. */
    static HamiDeviceLists of(JsonNode pod, String key) {
        var lists = new ArrayList<List<ListedDevice>>();
        for (String list : Manifests.annotation(pod, key).split(";", -1)) {
            var entries = new ArrayList<ListedDevice>();
            for (String entry : list.split(":", -1)) {
                String[] fields = entry.split(",", -1);
                if (fields.length >= 4) {
                    entries.add(new ListedDevice(fields[0], fields[1], number(fields[2]), number(fields[3])));
                } else if (fields.length > 1) {
                    return new HamiDeviceLists(List.of());
                }
            }
            lists.add(entries);
        }
        return new HamiDeviceLists(lists);
    }

    List<String> ids(int container) {
        return container < lists.size()
                ? lists.get(container).stream().map(ListedDevice::id).toList()
                : List.of();
    }

    HamiDeviceLists withoutEmpty() {
        return new HamiDeviceLists(
                lists.stream().filter(list -> !list.isEmpty()).toList());
    }

    /** The first list that is not empty, if there is one. */
    List<ListedDevice> next() {
        return lists.stream().filter(list -> !list.isEmpty()).findFirst().orElse(List.of());
    }

    /** The annotation with the {@link #next} list emptied. */
    String eraseNext() {
        int erased = lists.indexOf(next());
        var text = new StringBuilder();
        for (int i = 0; i < lists.size(); i++) {
            for (ListedDevice entry : i == erased ? List.<ListedDevice>of() : lists.get(i)) {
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
