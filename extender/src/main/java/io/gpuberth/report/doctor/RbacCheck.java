package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Whether Berth's service account may do all that serving does. */
final class RbacCheck implements DoctorCheck {
    private static final String CHECK = "rbac";

    @Override
    public List<Finding> run(DoctorContext context) {
        try {
            return check(context);
        } catch (ApiException e) {
            return List.of(Finding.skipped(CHECK, e.getMessage(), "Run it as a cluster administrator."));
        }
    }

    private static List<Finding> check(DoctorContext context) {
        ClusterReader reader = context.reader();
        List<JsonNode> berthPods = context.podScan().berthPods;
        if (!reader.isLive()) {
            return List.of(Finding.skipped(CHECK, "a cluster file has no RBAC", ""));
        }
        List<ClusterReader.Right> needed = needed(context);
        ObjectRef named = context.options().serviceAccount();
        List<ObjectRef> accounts = named != null
                ? List.of(named)
                : berthPods.stream().map(RbacCheck::account).distinct().toList();
        if (accounts.isEmpty()) {
            List<String> missing = missing(reader, null, needed);
            String whose = "no pod of Berth's was found, so your own credentials were checked. They ";
            return List.of(
                    missing.isEmpty()
                            ? Finding.ok(CHECK, whose + "have every right that berth serve needs")
                            : Finding.skipped(
                                            CHECK,
                                            whose + "could not run berth serve, which needs to",
                                            "To check Berth's own, give --service-account NAMESPACE/NAME.")
                                    .about(missing));
        }
        return accounts.stream().map(account -> check(reader, account, needed)).toList();
    }

    private static Finding check(ClusterReader reader, ObjectRef account, List<ClusterReader.Right> needed) {
        String who = "the service account " + account.key();
        List<String> missing = missing(reader, account, needed);
        return missing.isEmpty()
                ? Finding.ok(CHECK, who + " has every right that Berth needs")
                : Finding.problem(
                                CHECK,
                                who + " may not",
                                "Add these to its role, or run helm upgrade to restore the chart's.")
                        .about(missing);
    }

    private static List<String> missing(
            ClusterReader reader, @Nullable ObjectRef account, List<ClusterReader.Right> needed) {
        return needed.stream()
                .filter(right -> !reader.allows(account, right))
                .map(Object::toString)
                .toList();
    }

    private static List<ClusterReader.Right> needed(DoctorContext context) {
        List<ClusterReader.Right> rights = new ArrayList<>();
        for (WatchSource source : context.snapshot().sources()) {
            rights.add(ClusterReader.Right.of("list", source));
            rights.add(ClusterReader.Right.of("watch", source));
        }
        for (String each :
                List.of("get pods", "patch pods", "create pods/binding", "get nodes", "patch nodes", "create events")) {
            String[] words = each.split(" ", 2);
            rights.add(new ClusterReader.Right(words[0], "", words[1], ""));
        }
        if (Stream.of(Catalog.PREEMPTION, Catalog.AUTOMATIC_DEFRAG, Catalog.REPARTITION_ON_DEMAND)
                .anyMatch(setting -> isOn(setting, context))) {
            rights.add(new ClusterReader.Right("create", "", "pods/eviction", ""));
        }
        if (isOn(Catalog.AUTOMATIC_DEFRAG, context)) {
            rights.addAll(List.of(
                    new ClusterReader.Right("get", "apps", "replicasets", ""),
                    new ClusterReader.Right("get", "apps", "statefulsets", ""),
                    new ClusterReader.Right("get", "batch", "jobs", ""),
                    new ClusterReader.Right("get", "", "replicationcontrollers", ""),
                    new ClusterReader.Right("get", "", "persistentvolumes", "")));
        }
        if (isOn(Catalog.ADVERTISE_SHARES, context)) {
            rights.add(new ClusterReader.Right("patch", "", "nodes/status", ""));
        }
        Stream.concat(
                        context.session().settings().find(Catalog.SCALE_UP_NAMESPACE).stream(),
                        context.podScan().berthPods.stream()
                                .flatMap(pod ->
                                        PodScan.flagValues(pod, "--" + Catalog.SCALE_UP_NAMESPACE.name()).stream()))
                .filter(ObjectRef::isName)
                .forEach(namespace -> rights.addAll(List.of(
                        new ClusterReader.Right("create", "", "pods", namespace),
                        new ClusterReader.Right("delete", "", "pods", namespace),
                        new ClusterReader.Right("patch", "", "pods/status", namespace),
                        new ClusterReader.Right("get", "", "persistentvolumes", ""))));
        return rights.stream().distinct().toList();
    }

    /** A flag on Berth's pods outranks the settings file. */
    private static boolean isOn(Setting<Boolean> setting, DoctorContext context) {
        String flag = "--" + setting.name();
        List<String> given = context.podScan().berthPods.stream()
                .flatMap(PodScan::arguments)
                .filter(word -> word.matches(flag + "(=(true|false))?"))
                .toList();
        return given.isEmpty()
                ? context.session().settings().get(setting)
                : given.stream().anyMatch(word -> !word.endsWith("=false"));
    }

    private static ObjectRef account(JsonNode pod) {
        String name = Json.text(pod.at("/spec/serviceAccountName"));
        return new ObjectRef("ServiceAccount", ObjectRef.of("Pod", pod).namespace(), name.isEmpty() ? "default" : name);
    }
}
