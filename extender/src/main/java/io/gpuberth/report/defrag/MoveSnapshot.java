package io.gpuberth.report.defrag;

import io.gpuberth.input.Json;
import io.gpuberth.input.PodOutline;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.Manifests;
import io.gpuberth.scheduler.evaluate.MoveSearch;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A cluster read once, with the manifests that a plan of moves needs. */
public record MoveSnapshot(ClusterSnapshot cluster, MoveSearch search) {
    /** @param namespace whose pods may move; empty for all */
    public static MoveSnapshot take(ClusterSession session, String namespace) {
        Map<ObjectRef, JsonNode> manifests = new HashMap<>();
        ClusterSnapshot cluster = session.snapshot(pod -> {
            if (mayMatter(pod)) {
                manifests.put(ObjectRef.of("Pod", pod), PodOutline.of(pod, annotation -> false));
            }
        });
        ClusterCache cache = cluster.cache();
        Predicate<PodFacts> selected = pod -> namespace.isEmpty() || namespace.equals(pod.namespace());
        Set<ObjectRef> needed = cache.pods().stream()
                .filter(pod -> pod.managed()
                        && (selected.test(pod.facts()) || !pod.facts().bound()))
                .flatMap(pod -> Manifests.neededFor(pod.facts(), cache.volumeClaims()).stream())
                .collect(Collectors.toSet());
        needed.stream()
                .map(ObjectRef::kind)
                .distinct()
                .sorted()
                .forEach(kind -> list(
                        session,
                        WatchSource.of(kind, kind.equals("PersistentVolume") ? "" : namespace),
                        needed,
                        manifests));
        if (cluster.refused().contains(WatchSource.BUDGETS)) {
            throw new ApiException(
                    403,
                    "a plan must keep to the disruption budgets, so it needs the right to "
                            + ClusterReader.Right.of("list", WatchSource.BUDGETS));
        }
        Predicate<PodFacts> steered = callsBerth(session, cache);
        return new MoveSnapshot(
                cluster,
                new MoveSearch(
                        cluster.evaluator(),
                        object -> Optional.ofNullable(manifests.get(object)),
                        pod -> !selected.test(pod)
                                ? Optional.of(StayReason.NOT_SELECTED)
                                : steered.test(pod) ? Optional.empty() : Optional.of(StayReason.OTHER_SCHEDULER)));
    }

    /** Every scheduler is taken to, unless the installation says which do. */
    private static Predicate<PodFacts> callsBerth(ClusterSession session, ClusterCache cache) {
        Set<String> schedulers = new HashSet<>(session.installation().schedulerNames());
        if (schedulers.isEmpty()) {
            return pod -> true;
        }
        schedulers.addAll(SchedulerSigns.schedulersCallingBerth(cache));
        return pod -> schedulers.contains(SchedulerSigns.schedulerName(pod));
    }

    /** Whether it may repel others, or asks for an extended resource and is controlled or waiting. */
    private static boolean mayMatter(JsonNode pod) {
        JsonNode spec = pod.path("spec");
        return spec.path("affinity").has("podAntiAffinity")
                || ((!pod.path("metadata").path("ownerReferences").isEmpty()
                                || Json.text(spec.path("nodeName")).isEmpty())
                        && Stream.of("initContainers", "containers")
                                .flatMap(list -> spec.path(list).valueStream())
                                .flatMap(
                                        container -> container.path("resources").valueStream())
                                .anyMatch(amounts ->
                                        amounts.propertyNames().stream().anyMatch(name -> name.contains("/"))));
    }

    private static void list(
            ClusterSession session, WatchSource source, Set<ObjectRef> needed, Map<ObjectRef, JsonNode> manifests) {
        try {
            session.reader().list(source, object -> {
                ObjectRef ref = ObjectRef.of(source.kind(), object);
                if (needed.contains(ref)) {
                    manifests.put(ref, object);
                }
            });
        } catch (ApiException e) {
            if (e.status() != 403) {
                throw e;
            }
            session.warnings()
                    .accept("your credentials lack the right to " + ClusterReader.Right.of("list", source)
                            + ", so the plan takes no account of those.");
        }
    }
}
