package io.gpuberth.server.metrics;

import io.gpuberth.report.Gauges;
import io.gpuberth.report.QuotaUse;
import io.gpuberth.report.usage.NamespaceUsage;
import io.prometheus.metrics.model.snapshots.Labels;

/** What each namespace holds, for chargeback. The label {@code namespace} is left to Prometheus, which puts Berth's own there. */
final class NamespaceGauges {
    private NamespaceGauges() {}

    static void add(NamespaceUsage usage, Gauges gauges) {
        Labels namespace = Labels.of("pod_namespace", usage.name());
        gauges.add("berth_namespace_bound_pods", "A namespace's device pods that are bound.", namespace, usage.pods());
        gauges.add(
                "berth_namespace_pending_pods",
                "A namespace's device pods that wait for a node.",
                namespace,
                usage.pending());
        for (NamespaceUsage.HeldDevices held : usage.held()) {
            Labels kind = namespace.merge(Labels.of(
                    "vendor", held.vendor(), "resource", held.resource(), "type", held.type(), "mode", held.mode()));
            gauges.add(
                    "berth_namespace_devices_allocated",
                    "Devices that a namespace holds; a part counts as its share of the memory.",
                    kind,
                    held.devices());
            gauges.add("berth_namespace_memory_allocated_bytes", "Device memory that a namespace holds.", kind, (double)
                    held.memoryBytes());
            gauges.add(
                    "berth_namespace_cores_allocated_ratio",
                    "Cores that a namespace holds; 1 is a whole device.",
                    kind,
                    held.cores() / 100.0);
        }
        for (QuotaUse quota : usage.quotas()) {
            Labels limit = namespace.merge(Labels.of("quota", quota.name(), "resource", quota.resource()));
            gauges.add("berth_namespace_quota_hard", "A quota's limit, in the resource's own unit.", limit, (double)
                    quota.hard());
            gauges.add("berth_namespace_quota_used", "What counts against that limit.", limit, (double) quota.used());
        }
    }
}
