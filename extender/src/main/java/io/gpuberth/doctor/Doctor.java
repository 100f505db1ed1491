package io.gpuberth.doctor;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.ClusterReader;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.explain.Snapshot;
import io.gpuberth.input.Json;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.vendor.Resource;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs every check. One that RBAC refuses is reported as skipped, and the others still run. */
public final class Doctor {
    /**
     * What the user said, and the settings.
     *
     * @param namespace only its pods are reported on; empty for all
     */
    public record Given(
            String namespace,
            @Nullable Ref serviceAccount,
            @Nullable SchedulerSetup scheduler,
            Duration schedulerTimeout,
            boolean repartitions,
            Instant now) {
        boolean covers(String other) {
            return namespace.isEmpty() || namespace.equals(other);
        }

        boolean covers(PodFacts pod) {
            return covers(pod.namespace());
        }
    }

    private Doctor() {}

    public static List<Finding> examine(
            ClusterReader reader, Snapshot snapshot, Installation installed, Sightings seen, Given given) {
        Inventory inventory = snapshot.inventory();
        List<NodeView> nodes = inventory.views();
        List<Resource> resources = inventory.vendors().resources();
        List<SchedulerSetup> own = given.scheduler() != null ? List.of(given.scheduler()) : installed.schedulers();
        List<SchedulerSetup> mounted = mounted(reader, seen).stream()
                .filter(each -> own.stream().noneMatch(known -> known.origin().equals(each.origin())))
                .toList();
        List<SchedulerSetup> all = Stream.concat(own.stream(), mounted.stream()).toList();
        List<SchedulerSetup> forBerth = Stream.concat(
                        own.stream(), mounted.stream().filter(each -> each.berth() != null))
                .toList();

        List<Finding> found = new ArrayList<>();
        try {
            found.addAll(Rights.check(reader, snapshot.sources(), seen, given));
        } catch (ApiException e) {
            found.add(Finding.skipped(Rights.CHECK, e.getMessage(), "Run it as a cluster administrator."));
        }
        found.addAll(new Calls(reader, inventory, seen, forBerth, given).check());
        forBerth.forEach(setup -> found.addAll(SchedulerSettings.check(setup, resources, given.schedulerTimeout())));
        if (forBerth.isEmpty()) {
            found.add(Finding.skipped(
                    SchedulerSettings.CHECK,
                    installed.gap().isEmpty()
                            ? "no ConfigMap holds a scheduler configuration that calls Berth"
                            : installed.gap(),
                    "If it is a file on the control plane, copy it here and give --scheduler-config FILE."));
        }
        found.addAll(Rivals.check(reader, seen, all, resources));
        found.addAll(Inventories.check(inventory, nodes));
        found.addAll(Holdings.locks(inventory, nodes, seen, given.now()));
        found.addAll(Holdings.devices(inventory, nodes, given));
        return found;
    }

    /** The configurations in the ConfigMaps that other kube-scheduler pods mount. */
    private static List<SchedulerSetup> mounted(ClusterReader reader, Sightings seen) {
        List<Ref> configMaps = seen.schedulerPods.stream()
                .flatMap(pod -> pod.at("/spec/volumes")
                        .valueStream()
                        .map(volume -> new Ref(
                                "ConfigMap", Ref.of("Pod", pod).namespace(), Json.text(volume.at("/configMap/name")))))
                .filter(ref -> !ref.name().isEmpty())
                .distinct()
                .toList();
        List<SchedulerSetup> setups = new ArrayList<>();
        for (Ref ref : configMaps) {
            try {
                reader.find(ref)
                        .ifPresent(configMap -> setups.addAll(
                                SchedulerSetup.in(configMap, false).toList()));
            } catch (ApiException e) {
                if (e.status() != 403) {
                    throw e;
                }
            }
        }
        return setups;
    }
}
