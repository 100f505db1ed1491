package io.gpuberth.device.hami;

import io.gpuberth.device.RecordedDevices;
import io.gpuberth.input.Text;
import java.util.ArrayList;
import java.util.List;

/**
 * A pod's devices as HAMi writes them: per container {@code id,type,MiB,cores:} for each device, then {@code ;}.
 *
 * @param all by position; releases of HAMi differ in which containers get an empty one
 * @param defect the first entry that could not be read, or empty
 */
record Slots(List<List<Entry>> all, String defect) {
    record Entry(String id, long memory, int cores) {}

    static String write(List<List<Entry>> slots, String type) {
        StringBuilder text = new StringBuilder();
        for (List<Entry> slot : slots) {
            slot.forEach(
                    entry -> text.append(entry.id() + "," + type + "," + entry.memory() + "," + entry.cores() + ":"));
            text.append(';');
        }
        return text.toString();
    }

    /** An entry keeps its id even if its amounts cannot be read. */
    static Slots read(String text) {
        List<List<Entry>> all = new ArrayList<>();
        String defect = "";
        for (String slot : (text.endsWith(";") ? text.substring(0, text.length() - 1) : text).split(";", -1)) {
            List<Entry> entries = new ArrayList<>();
            for (String device : slot.split(":", -1)) {
                String[] fields = device.split(",", -1);
                // A MIG instance is its card's id followed by [template-slot].
                int instance = fields[0].indexOf('[');
                String id = (instance < 0 ? fields[0] : fields[0].substring(0, instance)).strip();
                Entry entry = new Entry(id, amount(fields, 2), amount(fields, 3));
                boolean unreadable = entry.memory() == RecordedDevices.ALL || entry.cores() == RecordedDevices.ALL;
                if (unreadable && !device.isBlank() && defect.isEmpty()) {
                    defect = Text.quote(device) + " is not id,type,MiB,cores";
                }
                if (!id.isEmpty()) {
                    entries.add(entry);
                }
            }
            all.add(entries);
        }
        return new Slots(all, defect);
    }

    static boolean erased(String text) {
        return text.indexOf(',') < 0;
    }

    /** The slots that hold devices. */
    List<List<Entry>> filled() {
        return all.stream().filter(slot -> !slot.isEmpty()).toList();
    }

    private static int amount(String[] fields, int at) {
        return at < fields.length && fields[at].matches("\\d{1,9}")
                ? Integer.parseInt(fields[at])
                : RecordedDevices.ALL;
    }
}
