package io.gpuberth.report;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Load;
import io.gpuberth.model.Pool;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Amounts as the limits that a user would write for them. */
public final class SuggestedLimits {
    private SuggestedLimits() {}

    private static Optional<ManagedResource> resourceFor(Vendors vendors, String pool, ManagedResource.Role role) {
        return vendors.of(pool).resources().stream()
                .filter(each -> each.pool().equals(pool) && each.role() == role)
                .findFirst();
    }

    /** Whether the pool's resource counts units of memory instead of devices. */
    public static boolean countsMemory(Pool pool) {
        return pool.devices().stream().anyMatch(device -> device.capacity().slots() == Load.UNLIMITED_SLOTS);
    }

    /** A share of one device, or empty where the vendor has no way to ask for one. */
    public static Map<String, Long> share(Vendors vendors, Pool pool, @Nullable Long memory, @Nullable Integer cores) {
        Map<String, Long> limits = new LinkedHashMap<>();
        String resource = pool.resource();
        if (memory != null) {
            Optional<ManagedResource> absolute = countsMemory(pool)
                    ? Optional.of(ManagedResource.advertised(resource))
                    : resourceFor(vendors, resource, ManagedResource.Role.MEMORY);
            long size = pool.devices().stream()
                    .mapToLong(each -> each.capacity().memory())
                    .max()
                    .orElse(1);
            absolute.ifPresentOrElse(
                    each -> limits.put(each.name(), memory / each.factor()),
                    () -> resourceFor(vendors, resource, ManagedResource.Role.MEMORY_PERCENT)
                            .ifPresent(each -> limits.put(each.name(), memory * 100 / size)));
            if (limits.isEmpty() || limits.containsValue(0L)) {
                return Map.of();
            }
        }
        if (cores != null) {
            resourceFor(vendors, resource, ManagedResource.Role.CORES)
                    .ifPresent(each -> limits.put(each.name(), (long) cores));
        }
        return limits;
    }

    public static String text(Map<String, ?> limits) {
        return limits.entrySet().stream()
                .map(limit -> limit.getKey() + ": " + limit.getValue())
                .collect(Collectors.joining(", "));
    }
}
