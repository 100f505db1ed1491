package io.gpuberth.report.usage;

import io.gpuberth.report.QuotaUse;
import java.util.List;

/**
 * What one namespace's bound pods hold, and what limits it.
 *
 * @param pods device pods that are bound
 * @param pending device pods that wait for a node
 */
public record NamespaceUsage(String name, int pods, int pending, List<HeldDevices> held, List<QuotaUse> quotas) {
    /**
     * What is held of one kind of device, since kinds differ in price.
     *
     * @param devices a part of a device counts as its share of the memory, or of the slots where the size is unknown
     * @param cores percent of one device
     */
    public record HeldDevices(
            String vendor, String resource, String type, String mode, double devices, long memoryBytes, long cores) {}
}
