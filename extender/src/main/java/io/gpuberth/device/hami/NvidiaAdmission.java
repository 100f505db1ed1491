package io.gpuberth.device.hami;

import io.gpuberth.admission.AdmissionHook;
import io.gpuberth.admission.ReviewedContainer;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendor;
import io.gpuberth.input.Json;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What HAMi's webhook adds for its NVIDIA plugin, and for the library that the plugin puts into containers. */
public final class NvidiaAdmission implements AdmissionHook {
    private static final String VISIBLE_DEVICES = "NVIDIA_VISIBLE_DEVICES";
    private static final Set<String> NO_DEVICES = Set.of("none", "void");

    private final Declaration nvidia;
    private final List<ManagedResource> managed;
    private final Settings settings;

    public NvidiaAdmission(List<Vendor> all, Settings settings) {
        this.nvidia = all.stream()
                .filter(vendor -> vendor.name().equals("nvidia"))
                .map(vendor -> ((HamiVendor) vendor).declaration())
                .findFirst()
                .orElseThrow();
        this.managed =
                all.stream().flatMap(vendor -> vendor.resources().stream()).toList();
        this.settings = settings;
    }

    @Override
    public void complete(ReviewedContainer container, Consumer<String> warnings) {
        if (container.asksFor(nvidia.wholeCards())) {
            addDefaults(container);
        } else if (settings.get(Catalog.NVIDIA_OVERWRITE_ENV)
                && managed.stream().map(ManagedResource::name).noneMatch(container::asksFor)) {
            // Any managed resource counts, since a container of gpushare's has an NVIDIA card too.
            container.setVariable(VISIBLE_DEVICES, "none");
        }
        if (!NO_DEVICES.contains(container.variable(VISIBLE_DEVICES).orElse("none"))) {
            warnings.accept(container.title() + " sets " + VISIBLE_DEVICES
                    + ", which overrides Berth's choice of devices; remove it");
        }
    }

    private void addDefaults(ReviewedContainer container) {
        Declaration.ShareResources shares = nvidia.shares();
        boolean fullPercentage = container.limit(shares.memoryPercent()).equals("100");
        // Berth counts all the cores anyway. Naming them stops autoscalers, and fails an init container before 1.31.
        if (settings.get(Catalog.NVIDIA_ADD_CORES)
                && !container.init()
                && nvidia.takesAllCores(container::hasLimit, fullPercentage)) {
            container.setLimit(shares.cores(), "100");
        }
        if (container.hasLimit(shares.priority())) {
            container.setVariable("CUDA_TASK_PRIORITY", container.limit(shares.priority()));
        }
        String corePolicy = settings.get(Catalog.NVIDIA_CORE_POLICY);
        if (!corePolicy.equals("default")) {
            container.setVariable("GPU_CORE_UTILIZATION_POLICY", corePolicy);
        }
        if (Json.text(container.pod().at("/spec/runtimeClassName")).isEmpty()) {
            settings.find(Catalog.NVIDIA_RUNTIME_CLASS)
                    .ifPresent(name -> container.pod().withObject("/spec").put("runtimeClassName", name));
        }
    }
}
