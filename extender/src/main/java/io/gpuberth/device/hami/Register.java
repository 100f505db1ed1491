package io.gpuberth.device.hami;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.scheduler.bind.stored.StoredJson;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/** A node's register annotation, in JSON or in the older syntax of commas and colons. */
final class Register {
    /** The ids go into a list that these characters divide. */
    private static final Pattern ID = Pattern.compile("[^,:;\\p{Cc}]{1,200}");

    private Register() {}

    static List<RegisteredDevice> parse(String text) {
        boolean json = text.stripLeading().startsWith("[") || text.strip().equals("null");
        return checked(
                json
                        ? StoredJson.read(text, new TypeReference<List<RegisteredDevice>>() {}, "a list")
                        : oldSyntax(text));
    }

    /** Sorted, since the plugins' order is not stable. */
    static List<RegisteredDevice> checked(@Nullable List<RegisteredDevice> devices) {
        if (devices == null) {
            return List.of();
        }
        if (devices.size() > Limits.DEVICES_PER_NODE) {
            throw new BadInput("it lists more than the limit of " + Limits.DEVICES_PER_NODE + " devices");
        }
        Set<String> ids = new HashSet<>();
        for (RegisteredDevice device : devices) {
            String id = device == null ? "" : device.id();
            if (device == null || !ID.matcher(id).matches()) {
                throw new BadInput(Text.quote(id) + " is not a device id");
            }
            checkRange("index", device.index(), Integer.MAX_VALUE);
            checkRange("count", device.slots(), 1_000_000);
            checkRange("devmem", device.memory(), Integer.MAX_VALUE);
            checkRange("devcore", device.cores(), 1_000_000);
            if (!ids.add(id)) {
                throw new BadInput("it lists " + Text.quote(id) + " twice");
            }
        }
        return devices.stream()
                .sorted(Comparator.comparingInt(RegisteredDevice::index)
                        .thenComparingInt(device -> device.id().length())
                        .thenComparing(RegisteredDevice::id))
                .toList();
    }

    static int checkRange(String field, int value, int max) {
        if (value < 0 || value > max) {
            throw new BadInput(field + " is \"" + value + "\", not a whole number from 0 to " + max);
        }
        return value;
    }

    /** {@code id,count,devmem,devcore,type,numa,health[,index,mode]:} for each device. */
    private static List<RegisteredDevice> oldSyntax(String text) {
        List<RegisteredDevice> devices = new ArrayList<>();
        for (String device : text.strip().split(":", -1)) {
            String[] fields = device.split(",", -1);
            if (fields.length == 7 || fields.length == 9) {
                devices.add(new RegisteredDevice(
                        fields[0],
                        fields.length == 9 ? number("index", fields[7]) : 0,
                        number("count", fields[1]),
                        number("devmem", fields[2]),
                        number("devcore", fields[3]),
                        fields[4],
                        number("numa", fields[5]),
                        fields.length == 9 ? fields[8] : RegisteredDevice.USUAL_MODE,
                        Boolean.parseBoolean(fields[6]),
                        null));
            } else if (!device.isEmpty()) {
                throw new BadInput(Text.quote(device) + " is neither JSON nor a device of 7 or 9 fields");
            }
        }
        return devices;
    }

    private static int number(String field, String value) {
        try {
            return Integer.parseInt(value);
        } catch (NumberFormatException e) {
            throw new BadInput(field + " is " + Text.quote(value) + ", not a whole number");
        }
    }
}
