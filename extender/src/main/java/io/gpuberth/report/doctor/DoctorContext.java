package io.gpuberth.report.doctor;

import io.gpuberth.admission.ManifestWarnings;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import io.gpuberth.settings.ValueType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * All that a check may look at.
 *
 * @param schedulers every scheduler configuration that was found
 * @param berthSchedulers those of them that call Berth, or are meant to
 */
public record DoctorContext(
        ClusterSession session,
        ClusterSnapshot snapshot,
        PodScan podScan,
        DoctorOptions options,
        Instant now,
        List<SchedulerConfig> schedulers,
        List<SchedulerConfig> berthSchedulers) {

    static DoctorContext of(ClusterSession session, DoctorOptions options) {
        Instant now = Instant.now();
        PodScan podScan = new PodScan(
                now, OtherSchedulersCheck.sought(session.vendors()), new ManifestWarnings(session.vendors()));
        ClusterSnapshot snapshot = session.snapshot(podScan);
        List<SchedulerConfig> own = options.scheduler() != null
                ? List.of(options.scheduler())
                : session.installation().schedulers();
        List<SchedulerConfig> others = mounted(session.reader(), podScan).stream()
                .filter(each -> own.stream().noneMatch(known -> known.origin().equals(each.origin())))
                .toList();
        return new DoctorContext(
                session,
                snapshot,
                podScan,
                options,
                now,
                Stream.concat(own.stream(), others.stream()).toList(),
                Stream.concat(own.stream(), others.stream().filter(each -> each.berthExtender() != null))
                        .toList());
    }

    public ClusterCache cache() {
        return snapshot.cache();
    }

    /** Whether Berth is told to leave some nodes or vendors to another scheduler. */
    public boolean isConfined() {
        return !cache().nodeSelector().selectsEverything() || !disabledVendors().isEmpty();
    }

    List<String> disabledVendors() {
        return session.settings().find(Catalog.DISABLED_VENDORS).orElse(List.of());
    }

    /** Each value that one of Berth's pods runs with. A pod's flags and variables outrank the settings file. */
    public <T> List<T> inForce(Setting<T> setting) {
        Optional<T> fromFile = session.settings().find(setting);
        return podScan.berthPods.isEmpty()
                ? fromFile.stream().toList()
                : podScan.berthPods.stream()
                        .flatMap(pod -> givenTo(pod, setting).or(() -> fromFile).stream())
                        .distinct()
                        .toList();
    }

    /** True also when the caller may not know. */
    public boolean hasNamespace(String name) {
        try {
            return reader().find(new ObjectRef("Namespace", "", name)).isPresent();
        } catch (ApiException e) {
            return true;
        }
    }

    private static <T> Optional<T> givenTo(JsonNode pod, Setting<T> setting) {
        String flag = "--" + setting.name();
        // A switch takes no value from the next word.
        Stream<String> flags = setting.kind().equals(ValueType.SWITCH)
                ? PodScan.arguments(pod)
                        .filter(word -> word.equals(flag) || word.startsWith(flag + "="))
                        .map(word -> word.equals(flag) ? "true" : word.substring(flag.length() + 1))
                : PodScan.flagValues(pod, flag).stream();
        return Stream.concat(PodScan.variable(pod, setting.variable()), flags)
                .flatMap(text -> setting.kind().parser().apply(text.strip()).stream())
                .reduce((earlier, later) -> later);
    }

    public ClusterReader reader() {
        return session.reader();
    }

    /** The configurations in the ConfigMaps that other kube-scheduler pods mount. */
    private static List<SchedulerConfig> mounted(ClusterReader reader, PodScan podScan) {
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
        List<SchedulerConfig> schedulers = new ArrayList<>();
        for (ObjectRef ref : configMaps) {
            try {
                reader.find(ref)
                        .ifPresent(configMap -> schedulers.addAll(
                                SchedulerConfig.in(configMap, false).toList()));
            } catch (ApiException e) {
                if (e.status() != 403) {
                    throw e;
                }
            }
        }
        return schedulers;
    }
}
