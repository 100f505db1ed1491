package io.gpuberth.report.doctor;

import io.gpuberth.kube.ClusterReader.Right;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Every right that a replica uses with the features that are on, and how to have the chart grant it. */
final class NeededRights {
    private static final String UPGRADE = "With the chart, helm upgrade restores its roles.";

    private final Map<Right, String> remedies = new LinkedHashMap<>();

    private NeededRights() {}

    static Map<Right, String> of(DoctorContext context) {
        NeededRights needed = new NeededRights();
        needed.addServing(context);
        needed.addFeatures(context);
        context.cache().vendors().hooks(RightsHook.class).forEach(hook -> needed.remedies.putAll(hook.rights(context)));
        return needed.remedies;
    }

    private void addServing(DoctorContext context) {
        for (WatchSource source : context.snapshot().sources()) {
            // No role can be made in a namespace that does not exist.
            if (source.namespace().isEmpty() || context.hasNamespace(source.namespace())) {
                remedies.put(Right.of("list", source), UPGRADE);
                remedies.put(Right.of("watch", source), UPGRADE);
            }
        }
        add(UPGRADE, "", "get", "pods", "nodes");
        add(UPGRADE, "", "patch", "pods", "nodes");
        add(UPGRADE, "", "create", "pods/binding", "events");
    }

    private void addFeatures(DoctorContext context) {
        if (context.inForce(Catalog.ADVERTISE_SHARES).contains(true)) {
            add(UPGRADE, "", "patch", "nodes/status");
        }
        List<String> evicting = Stream.of(Catalog.PREEMPTION, Catalog.AUTOMATIC_DEFRAG, Catalog.REPARTITION_ON_DEMAND)
                .filter(setting -> context.inForce(setting).contains(true))
                .map(Setting::name)
                .toList();
        if (!evicting.isEmpty()) {
            add(
                    "For pods/eviction, set the chart's rbac.evict=true, or turn off " + String.join(" and ", evicting)
                            + ".",
                    "",
                    "create",
                    "pods/eviction");
        }
        if (context.inForce(Catalog.AUTOMATIC_DEFRAG).contains(true)) {
            String remedy = "The chart grants what moves need with settings.automatic-defrag=true.";
            add(remedy, "", "get", "replicationcontrollers", "persistentvolumes");
            remedies.put(new Right("get", "apps", "replicasets", ""), remedy);
            remedies.put(new Right("get", "apps", "statefulsets", ""), remedy);
            remedies.put(new Right("get", "batch", "jobs", ""), remedy);
        }
        for (String namespace : context.inForce(Catalog.SCALE_UP_NAMESPACE)) {
            String remedy = "The chart grants what placeholders need with scaleUp.enabled=true.";
            add(remedy, namespace, "create", "pods");
            add(remedy, namespace, "delete", "pods");
            add(remedy, namespace, "patch", "pods/status");
            add(remedy, "", "get", "persistentvolumes");
        }
    }

    private void add(String remedy, String namespace, String verb, String... resources) {
        Stream.of(resources).forEach(resource -> remedies.put(new Right(verb, "", resource, namespace), remedy));
    }
}
