package io.gpuberth.cli;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.kube.KubeCluster;
import io.gpuberth.cluster.kube.KubeConfigs;
import io.gpuberth.cluster.memory.ClusterFile;
import io.gpuberth.cluster.memory.MemoryCluster;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import io.gpuberth.vendor.amd.Amd;
import io.gpuberth.vendor.gpushare.GpuShare;
import io.gpuberth.vendor.hami.Declarations;
import io.gpuberth.verb.Tuning;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Turns settings into the parts that commands share. */
final class Setup {
    private Setup() {}

    static Vendors vendors(Settings settings) {
        List<Vendor> all = new ArrayList<>(Declarations.vendors(settings.section(Catalog.VENDORS)));
        all.add(new GpuShare());
        all.add(amd(settings));
        return new Vendors(all);
    }

    static Amd amd(Settings settings) {
        return new Amd(settings.section(Catalog.AMD_MODELS), settings.find(Catalog.AMD_PROFILES));
    }

    static Tuning tuning(Settings settings) {
        return new Tuning(
                new Policies(settings.get(Catalog.NODE_POLICY), settings.get(Catalog.DEVICE_POLICY)),
                settings.get(Catalog.SCHEDULER_TIMEOUT),
                settings.get(Catalog.STALE_AFTER),
                settings.get(Catalog.AUDIT_INTERVAL));
    }

    /** The cluster of the cluster file if there is one, else the live one. */
    static Cluster cluster(Settings settings, Vendors vendors) {
        Optional<Path> file = settings.find(Catalog.CLUSTER_FILE);
        if (file.isEmpty()) {
            return new KubeCluster(credentials(settings));
        }
        MemoryCluster cluster = new MemoryCluster(true);
        ClusterFile.read(file.get(), vendors.facts()).forEach(cluster::put);
        return cluster;
    }

    /** Blocks until the first sync is complete; an {@link ApiException} if that takes too long. */
    static void awaitReady(Inventory inventory, Duration patience) throws InterruptedException {
        long began = System.nanoTime();
        for (Optional<String> why = inventory.watches().unready();
                why.isPresent();
                why = inventory.watches().unready()) {
            if (Duration.ofNanos(System.nanoTime() - began).compareTo(patience) > 0) {
                throw new ApiException(ApiException.NO_REPLY, why.get());
            }
            Thread.sleep(20);
        }
    }

    static Config credentials(Settings settings) {
        return KubeConfigs.load(
                settings.find(Catalog.KUBECONFIG).orElse(null),
                settings.find(Catalog.CONTEXT).orElse(null));
    }
}
