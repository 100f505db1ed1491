package io.gpuberth.report.doctor;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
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
            @Nullable ObjectRef serviceAccount,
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
            ClusterReader reader, ClusterSnapshot snapshot, Installation installed, PodScan seen, Given given) {
        ClusterCache cache = snapshot.cache();
        List<NodeView> nodes = cache.views();
        List<ManagedResource> resources = cache.vendors().resources();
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
            found.addAll(RbacChecks.check(reader, snapshot.sources(), seen, given));
        } catch (ApiException e) {
            found.add(Finding.skipped(RbacChecks.CHECK, e.getMessage(), "Run it as a cluster administrator."));
        }
        found.addAll(new SchedulerCallChecks(reader, cache, seen, forBerth, given).check());
        forBerth.forEach(setup -> found.addAll(SchedulerSettings.check(setup, resources, given.schedulerTimeout())));
        if (forBerth.isEmpty()) {
            found.add(Finding.skipped(
                    SchedulerSettings.CHECK,
                    installed.gap().isEmpty()
                            ? "no ConfigMap holds a scheduler configuration that calls Berth"
                            : installed.gap(),
                    "If it is a file on the control plane, copy it here and give --scheduler-config FILE."));
        }
        found.addAll(OtherSchedulerChecks.check(reader, seen, all, resources));
        found.addAll(InventoryChecks.check(cache, nodes));
        found.addAll(AllocationChecks.locks(cache, nodes, seen, given.now()));
        found.addAll(AllocationChecks.devices(cache, nodes, given));
        return found;
    }

    /** The configurations in the ConfigMaps that other kube-scheduler pods mount. */
    private static List<SchedulerSetup> mounted(ClusterReader reader, PodScan seen) {
        List<ObjectRef> configMaps = seen.schedulerPods.stream()
                .flatMap(pod -> pod.at("/spec/volumes")
                        .valueStream()
                        .map(volume -> new ObjectRef(
                                "ConfigMap",
                                ObjectRef.of("Pod", pod).namespace(),
                                Json.text(volume.at("/configMap/name")))))
                .filter(ref -> !ref.name().isEmpty())
                .distinct()
                .toList();
        List<SchedulerSetup> setups = new ArrayList<>();
        for (ObjectRef ref : configMaps) {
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
