package io.gpuberth.admission;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** What HAMi's webhook adds for its NVIDIA plugin, and for the library that the plugin puts into containers. */
final class NvidiaDefaults {
    static final String VISIBLE_DEVICES = "NVIDIA_VISIBLE_DEVICES";

    private final Map<ManagedResource.Role, String> names = new EnumMap<>(ManagedResource.Role.class);
    private final List<ManagedResource> managed;
    private final Webhook.Options options;

    NvidiaDefaults(Vendors vendors, Webhook.Options options) {
        this.managed = vendors.resources();
        this.options = options;
        vendors.all().stream()
                .filter(vendor -> vendor.name().equals("nvidia"))
                .flatMap(vendor -> vendor.resources().stream())
                .forEach(resource -> names.putIfAbsent(resource.role(), resource.name()));
    }

    void applyTo(ObjectNode pod) {
        for (ReviewedContainer container : ReviewedContainer.of(pod)) {
            if (container.asksFor(name(ManagedResource.Role.ADVERTISED))) {
                complete(container);
                if (!options.runtimeClass().isEmpty()
                        && Json.text(pod.at("/spec/runtimeClassName")).isEmpty()) {
                    pod.withObject("/spec").put("runtimeClassName", options.runtimeClass());
                }
            } else if (options.overwriteEnv()
                    && managed.stream().map(ManagedResource::name).noneMatch(container::asksFor)) {
                // A container of gpushare's has an NVIDIA card too.
                container.setVariable(VISIBLE_DEVICES, "none");
            }
        }
    }

    private void complete(ReviewedContainer container) {
        String cores = name(ManagedResource.Role.CORES);
        String percent = name(ManagedResource.Role.MEMORY_PERCENT);
        boolean wholeMemory = container.names(percent)
                ? container.limit(percent).equals("100")
                : !container.names(name(ManagedResource.Role.MEMORY));
        // Berth counts all the cores anyway, and a kubelet before 1.31 fails an init container that names them.
        if (wholeMemory && !container.init() && !cores.isEmpty() && !container.names(cores)) {
            container.setLimit(cores, "100");
        }
        String priority = name(ManagedResource.Role.PRIORITY);
        if (container.names(priority)) {
            container.setVariable("CUDA_TASK_PRIORITY", container.limit(priority));
        }
        if (!options.corePolicy().equals("default")) {
            container.setVariable("GPU_CORE_UTILIZATION_POLICY", options.corePolicy());
        }
    }

    private String name(ManagedResource.Role role) {
        return names.getOrDefault(role, "");
    }
}
