package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.explain.Nearness;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Tries one pod on every node, with the code that serves filter and the scheduler's own common checks. */
public final class Explainer {
    /** {@code exists} is false for a manifest that has not been applied. */
    public record Subject(JsonNode pod, boolean exists) {}

    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final Set<String> schedulers;
    private final Instant now;

    /** {@code configured} names the schedulers whose configuration calls Berth, as far as that is known. */
    public Explainer(ClusterCache cache, NodeEvaluator evaluator, Set<String> configured, Instant now) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.schedulers = new TreeSet<>(configured);
        this.schedulers.addAll(SchedulerSigns.schedulersCallingBerth(cache));
        this.now = now;
    }

    /** Judges the pod on these nodes, and gives the devices of the {@code detailed} nearest. */
    public Explanation explain(Subject subject, List<NodeView> nodes, int detailed) {
        PodInfo pod = cache.vendors().pod(subject.pod());
        PodFacts facts = pod.facts();
        if (subject.exists() && facts.phase() == PodFacts.Phase.FINISHED) {
            return settled(pod, "finished", finished(subject.pod().path("status")));
        }
        if (subject.exists() && facts.bound()) {
            return settled(pod, "placed", placed(pod, subject.pod().path("status")));
        }
        List<Explanation.Cause> causes = Causes.of(subject, pod, cache, schedulers, now);
        PodEvaluation evaluation = evaluator.evaluate(pod);

        List<NodeResult> results = (pod.fault().isEmpty() ? nodes : List.<NodeView>of())
                .stream()
                        .map(node -> prospect(pod, evaluation, subject.pod(), node))
                        .sorted(NodeResult.NEAREST_FIRST)
                        .toList();
        List<String> fitting = results.stream()
                .filter(NodeResult::fits)
                .map(each -> each.node().name())
                .toList();
        Optional<NodeResult> nearest =
                results.stream().findFirst().filter(each -> !each.fits() && !each.lacksTheDevices());
        return new Explanation(
                ItemList.API_VERSION,
                facts.namespace(),
                facts.name(),
                causes.isEmpty() && !fitting.isEmpty() ? "fits" : Explanation.BLOCKED,
                summary(pod, causes, results, fitting),
                SchedulerSigns.schedulerName(facts),
                schedulerMessage(subject.pod()),
                Explanation.Asked.by(facts),
                annotations(facts),
                causes,
                nearest.map(each -> each.node().name()).orElse(""),
                fitting.isEmpty() ? new Remedies(cache, evaluation, pod).of(results) : List.of(),
                results.size(),
                fitting.size(),
                tally(results),
                results.stream()
                        .filter(each -> !each.lacksTheDevices())
                        .limit(detailed)
                        .map(each -> new Explanation.NodeVerdict(
                                each.node().name(),
                                each.fits(),
                                each.barriers(),
                                DeviceVerdicts.of(each.state(), pod.demand())))
                        .toList());
    }

    private NodeResult prospect(PodInfo pod, PodEvaluation evaluation, JsonNode manifest, NodeView node) {
        Refusal refusal = evaluation.refusal(node);
        if (refusal == null) {
            refusal = lastingHandOffTrouble(pod, node);
        }
        NodeState state = node.withReservations(node.offeredTo(pod), pod);
        return new NodeResult(
                node,
                state,
                refusal,
                SchedulerChecks.on(node, manifest, pod, cache.vendors(), refusal != null),
                Nearness.of(state, pod.demand()));
    }

    /** One look at the cluster cannot tell how long a hand-off or a pause has lasted, but the scheduler's message can. */
    private @Nullable Refusal lastingHandOffTrouble(PodInfo pod, NodeView node) {
        Stream<Refusal> failing = node.handOffs().retryAt().keySet().stream()
                .map(resource -> Refusal.never(Reason.ADMISSION_FAILED, resource));
        Stream<Refusal> stalled = Stream.of(Refusal.never(Reason.HAND_OFF_STALLED, ""))
                .filter(each -> node.handOffs().occupied(cache.lanes(pod, node)));
        return Stream.concat(failing, stalled)
                .filter(each -> pod.facts().unschedulable().contains(RefusalMessages.of(each)))
                .findFirst()
                .orElse(null);
    }

    private static String summary(
            PodInfo pod, List<Explanation.Cause> causes, List<NodeResult> results, List<String> fitting) {
        if (!causes.isEmpty()) {
            return "It cannot be placed: " + causes.get(0).message() + ".";
        }
        if (!fitting.isEmpty()) {
            String fits = "It fits on " + Spelling.some(fitting, 3) + ".";
            if (pod.facts().spec().entangled()) {
                return fits
                        + " It also has volume claims, host ports, pod affinity or spread, which only the scheduler judges.";
            }
            return pod.facts().unschedulable().isEmpty()
                    ? fits
                    : fits + " The scheduler has not tried again since that became so.";
        }
        if (results.isEmpty()) {
            return "The cluster has no nodes.";
        }
        NodeResult nearest = results.get(0);
        if (nearest.lacksTheDevices()) {
            return "No node has devices of "
                    + pod.demand().needs().stream().map(Need::resource).collect(Collectors.joining(" and also of "))
                    + ".";
        }
        return "No node fits. The nearest miss is " + nearest.node().name() + ": "
                + Spelling.withoutAdvice(nearest.barriers().get(0).message()) + ".";
    }

    /** In the order of the nearest node with each. */
    private static List<Explanation.Count> tally(List<NodeResult> results) {
        Map<Explanation.Barrier, Integer> counts = new LinkedHashMap<>();
        results.forEach(each -> each.barriers().forEach(barrier -> counts.merge(barrier, 1, Integer::sum)));
        return counts.entrySet().stream()
                .map(each -> new Explanation.Count(
                        each.getValue(),
                        each.getKey().code(),
                        each.getKey().outside(),
                        each.getKey().message()))
                .toList();
    }

    private static Explanation settled(PodInfo pod, String verdict, String summary) {
        PodFacts facts = pod.facts();
        return new Explanation(
                ItemList.API_VERSION,
                facts.namespace(),
                facts.name(),
                verdict,
                summary,
                SchedulerSigns.schedulerName(facts),
                "",
                Explanation.Asked.by(facts),
                annotations(facts),
                List.of(),
                "",
                List.of(),
                0,
                0,
                List.of(),
                List.of());
    }

    private static String finished(JsonNode status) {
        String why = (Json.text(status.path("reason")) + " " + Json.text(status.path("message"))).strip();
        return "It has " + Json.text(status.path("phase")).toLowerCase(Locale.ROOT) + ", and holds no device."
                + (why.isEmpty() ? "" : " The kubelet says: " + Text.line(why, 500));
    }

    private String placed(PodInfo pod, JsonNode status) {
        NodeView node = cache.view(pod.facts().node());
        StringBuilder text =
                new StringBuilder("It is on the node " + pod.facts().node());
        Optional<BoundPod> boundPod = Stream.ofNullable(node)
                .flatMap(view -> view.boundPods().stream())
                .filter(each -> each.pod().uid().equals(pod.uid()))
                .findFirst();
        for (Pool pool : node == null ? List.<Pool>of() : node.idle().pools()) {
            Set<String> ids = boundPod.map(
                            each -> each.allocation().footprint(pool.resource()).keySet())
                    .orElse(Set.of());
            if (!ids.isEmpty()) {
                text.append(", with ")
                        .append(
                                pool.plugin().is(Plugin.Trait.STEERABLE)
                                        ? pool.resource() + " " + (ids.size() == 1 ? "device " : "devices ")
                                                + Spelling.some(ids, 8)
                                        : ids.size() + " of " + pool.resource() + ", picked by the kubelet");
            }
        }
        text.append('.');
        boundPod.filter(each -> !each.fault().isEmpty())
                .ifPresent(each -> text.append(
                                each.unlocated().isEmpty() ? " Its record is odd: " : " Its devices are unknown: ")
                        .append(each.fault())
                        .append('.'));
        if (!pod.facts().reported()) {
            text.append(
                    " The kubelet has not taken it up yet; if that lasts, check the kubelet and the device plugin there.");
        } else if (pod.facts().phase() == PodFacts.Phase.PENDING) {
            String reason = Stream.of("initContainerStatuses", "containerStatuses")
                    .flatMap(list -> status.path(list).valueStream())
                    .map(container -> Json.text(container.at("/state/waiting/reason")))
                    .filter(each -> !each.isEmpty())
                    .findFirst()
                    .orElse("no reason given");
            text.append(" It is Pending only because its containers have not started (")
                    .append(reason)
                    .append(").");
        }
        return text.toString();
    }

    private static String schedulerMessage(JsonNode pod) {
        return pod.at("/status/conditions")
                .valueStream()
                .filter(condition -> Json.text(condition.path("type")).equals("PodScheduled"))
                .map(condition -> Json.text(condition.path("message")))
                .collect(Collectors.joining());
    }

    private static Map<String, String> annotations(PodFacts pod) {
        Map<String, String> chosen = new TreeMap<>();
        if (!pod.bound()) {
            pod.annotations().forEach((key, value) -> chosen.put(key, Text.line(value, 500)));
            chosen.keySet()
                    .removeIf(key -> Set.of(Intent.KEY, AllocationRecord.KEY, PodRequeuer.TOUCH)
                            .contains(key));
        }
        return chosen;
    }
}
