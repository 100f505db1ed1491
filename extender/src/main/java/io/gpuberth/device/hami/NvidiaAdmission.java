package io.gpuberth.device.hami;

import io.gpuberth.admission.AdmissionHook;
import io.gpuberth.admission.ReviewedContainer;
import io.gpuberth.admission.WarningHook;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendor;
import io.gpuberth.input.Json;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What HAMi's webhook adds for its NVIDIA plugin, and for the library that the plugin puts into containers. */
public final class NvidiaAdmission implements AdmissionHook, WarningHook {
    private static final String DISABLE_CONTROL = "CUDA_DISABLE_CONTROL";

    /** As Go's ParseBool reads them. The plugin heeds any such entry, not only the last. */
    private static final Set<String> TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");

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

    @Override
    public Optional<String> warning(ReviewedContainer container) {
        return container.values(DISABLE_CONTROL).anyMatch(TRUE::contains) && isShare(container)
                ? Optional.of(container.title() + " sets " + DISABLE_CONTROL
                        + ", so nothing holds it to its share of the card; remove it, or ask for a whole card")
                : Optional.empty();
    }

    private boolean isShare(ReviewedContainer container) {
        Declaration.ShareResources shares = nvidia.shares();
        boolean byDefault = shares.defaultMemory() > 0
                && container.asksFor(nvidia.wholeCards())
                && !container.hasLimit(shares.memory())
                && !container.hasLimit(shares.memoryPercent());
        return byDefault
                || container.asksFor(shares.memory())
                || Stream.of(shares.memoryPercent(), shares.cores())
                        .anyMatch(percent -> container.asksFor(percent)
                                && !container.limit(percent).equals("100"));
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
