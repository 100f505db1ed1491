package io.gpuberth.report.inspect;

import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import org.jspecify.annotations.Nullable;

/**
 * An amount of one device, in units that hold across vendors.
 *
 * @param slots containers; null where only memory limits their number
 * @param cores percent
 */
public record DeviceAmount(@Nullable Integer slots, long memoryBytes, int cores) {
    public static DeviceAmount of(Load load, Pool pool) {
        // What is left of an unlimited number is unlimited too.
        boolean unlimited = load.slots() > Load.UNLIMITED_SLOTS / 2;
        return new DeviceAmount(
                unlimited ? null : load.slots(), load.memory() * pool.plugin().memoryUnitBytes(), load.cores());
    }

    /** Exact, because a pod can miss by one MiB. */
    public static String size(long bytes) {
        return bytes % Plugin.GIB == 0 ? bytes / Plugin.GIB + " GiB" : bytes / Plugin.MIB + " MiB";
    }
}
