package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * All that a check may look at.
 *
 * @param schedulers every scheduler configuration that was found
 * @param berthSchedulers those of them that call Berth, or are meant to
 */
public record DoctorContext(
        ClusterReader reader,
        ClusterSnapshot snapshot,
        Installation installation,
        PodScan podScan,
        Doctor.Given options,
        List<SchedulerSetup> schedulers,
        List<SchedulerSetup> berthSchedulers) {

    static DoctorContext of(
            ClusterReader reader,
            ClusterSnapshot snapshot,
            Installation installation,
            PodScan podScan,
            Doctor.Given options) {
        List<SchedulerSetup> own =
                options.scheduler() != null ? List.of(options.scheduler()) : installation.schedulers();
        List<SchedulerSetup> others = mounted(reader, podScan).stream()
                .filter(each -> own.stream().noneMatch(known -> known.origin().equals(each.origin())))
                .toList();
        return new DoctorContext(
                reader,
                snapshot,
                installation,
                podScan,
                options,
                Stream.concat(own.stream(), others.stream()).toList(),
                Stream.concat(own.stream(), others.stream().filter(each -> each.berth() != null))
                        .toList());
    }

    public ClusterCache cache() {
        return snapshot.cache();
    }

    public Instant now() {
        return options.now();
    }

    /** The configurations in the ConfigMaps that other kube-scheduler pods mount. */
    private static List<SchedulerSetup> mounted(ClusterReader reader, PodScan podScan) {
        List<ObjectRef> configMaps = podScan.schedulerPods.stream()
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
