package io.gpuberth.device.hami;

import io.gpuberth.input.Text;
import io.gpuberth.model.RecordedDevices;
import java.util.ArrayList;
import java.util.List;

/**
 * A pod's devices as HAMi writes them: per container {@code id,type,MiB,cores:} for each device, then {@code ;}.
 *
 * @param byContainer by position; releases of HAMi differ in which containers get an empty list
 * @param defect the first entry that could not be read, or empty
 */
record DeviceAnnotation(List<List<ContainerDevice>> byContainer, String defect) {
    record ContainerDevice(String id, long memory, int cores) {}

    static String write(List<List<ContainerDevice>> containers, String type) {
        StringBuilder text = new StringBuilder();
        for (List<ContainerDevice> devices : containers) {
            devices.forEach(
                    entry -> text.append(entry.id() + "," + type + "," + entry.memory() + "," + entry.cores() + ":"));
            text.append(';');
        }
        return text.toString();
    }

    /** An entry keeps its id even if its amounts cannot be read. */
    static DeviceAnnotation read(String text) {
        List<List<ContainerDevice>> all = new ArrayList<>();
        String defect = "";
        for (String container : (text.endsWith(";") ? text.substring(0, text.length() - 1) : text).split(";", -1)) {
            List<ContainerDevice> entries = new ArrayList<>();
            for (String device : container.split(":", -1)) {
                String[] fields = device.split(",", -1);
                // A MIG instance is its card's id followed by [template-position].
                int instance = fields[0].indexOf('[');
                String id = (instance < 0 ? fields[0] : fields[0].substring(0, instance)).strip();
                ContainerDevice entry = new ContainerDevice(id, amount(fields, 2), amount(fields, 3));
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
        return new DeviceAnnotation(all, defect);
    }

    static boolean isErased(String text) {
        return text.indexOf(',') < 0;
    }

    /** The lists of the containers that have devices. */
    List<List<ContainerDevice>> nonEmpty() {
        return byContainer.stream().filter(devices -> !devices.isEmpty()).toList();
    }

    private static int amount(String[] fields, int at) {
        return at < fields.length && fields[at].matches("\\d{1,9}")
                ? Integer.parseInt(fields[at])
                : RecordedDevices.ALL;
    }
}
