package io.gpuberth.server;

import io.gpuberth.device.Hook;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.partition.OnDemandController;
import io.gpuberth.device.gpushare.GpuShareRoutes;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.HamiGauges;
import io.gpuberth.device.hami.NvidiaAdmission;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.upkeep.ControllerHook;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import io.gpuberth.scheduler.upkeep.UpkeepKeys;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns settings into the parts that commands share. */
public final class Wiring {
    /** The paths under which the verbs are served. */
    public static final List<String> VERB_PREFIXES = List.of("", GpuShareRoutes.PREFIX);

    private Wiring() {}

    public static Vendors vendors(Settings settings) {
        List<Vendor> all = new ArrayList<>(Declarations.vendors(settings.section(Catalog.VENDORS)));
        all.add(new GpuShareVendor(NvidiaResources::includes));
        all.add(amd(settings));
        List<String> disabled = settings.find(Catalog.DISABLED_VENDORS).orElse(List.of());
        disable(disabled, all);
        List<Hook> hooks = new ArrayList<>(List.of(new UpkeepKeys()));
        if (!disabled.contains("gpushare")) {
            hooks.add(new GpuShareRoutes(Version.number()));
        }
        if (!disabled.contains("nvidia")) {
            hooks.add(new NvidiaAdmission(all, settings));
        }
        if (settings.get(Catalog.HAMI_METRICS)) {
            hooks.add(new HamiGauges());
        }
        if (settings.get(Catalog.REPARTITION_ON_DEMAND) && !disabled.contains("amd")) {
            hooks.add(repartitionOnDemand(settings));
        }
        return new Vendors(all, hooks);
    }

    private static void disable(List<String> disabled, List<Vendor> all) {
        List<String> names = all.stream().map(Vendor::name).toList();
        for (String name : disabled) {
            if (!names.contains(name)) {
                throw new BadInput(
                        "disabled-vendors: " + Text.quote(name) + " is not one of " + String.join(", ", names));
            }
        }
        all.removeIf(vendor -> disabled.contains(vendor.name()));
        // A scheduler whose extender manages no resource would send it every pod.
        if (all.isEmpty()) {
            throw new BadInput("disabled-vendors: at least one vendor must stay on");
        }
    }

    private static ControllerHook repartitionOnDemand(Settings settings) {
        return (cache, meters) -> OnDemandController.start(client(settings), settings, amd(settings), cache, meters);
    }

    public static AmdVendor amd(Settings settings) {
        return new AmdVendor(settings.section(Catalog.AMD_MODELS), settings.find(Catalog.AMD_PROFILES));
    }

    public static ReplicaOptions replicaOptions(Settings settings) {
        return new ReplicaOptions(
                new Policies(settings.get(Catalog.NODE_POLICY), settings.get(Catalog.DEVICE_POLICY)),
                settings.get(Catalog.SCHEDULER_TIMEOUT),
                settings.get(Catalog.STALE_AFTER),
                settings.get(Catalog.AUDIT_INTERVAL),
                new ServedScope(
                        settings.find(Catalog.NODE_SELECTOR).orElse(LabelSelector.EVERYTHING),
                        Set.copyOf(settings.get(Catalog.WEBHOOK_SCHEDULERS))),
                settings.get(Catalog.ADVERTISE_SHARES),
                settings.get(Catalog.BLOCK_SCALE_DOWN),
                settings.find(Catalog.SCALE_UP_NAMESPACE).orElse(""),
                new RoomOptions(
                        settings.get(Catalog.PREEMPTION),
                        settings.get(Catalog.AUTOMATIC_DEFRAG),
                        settings.get(Catalog.DEFRAG_AFTER),
                        settings.get(Catalog.DEFRAG_COOL_DOWN),
                        settings.get(Catalog.DEFRAG_MAX_MOVES)));
    }

    /** The cluster of the cluster file if there is one, else the live one. */
    public static Cluster cluster(Settings settings, Vendors vendors) {
        Optional<Path> file = settings.find(Catalog.CLUSTER_FILE);
        if (file.isEmpty()) {
            return client(settings);
        }
        return MemoryCluster.of(ClusterFile.read(file.get(), vendors.facts()));
    }

    /** Blocks until the first sync is complete; an {@link ApiException} if that takes too long. */
    public static void awaitReady(ClusterCache cache, Duration patience) throws InterruptedException {
        long began = System.nanoTime();
        for (Optional<String> why = cache.watches().unready();
                why.isPresent();
                why = cache.watches().unready()) {
            if (Duration.ofNanos(System.nanoTime() - began).compareTo(patience) > 0) {
                throw new ApiException(ApiException.NO_REPLY, why.get());
            }
            Thread.sleep(20);
        }
    }

    public static KubeClient client(Settings settings) {
        return new KubeClient(
                settings.find(Catalog.KUBECONFIG).orElse(null),
                settings.find(Catalog.CONTEXT).orElse(null));
    }
}
