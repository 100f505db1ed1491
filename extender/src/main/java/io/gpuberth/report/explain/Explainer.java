package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.explain.Nearness;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.report.explain.Explanation.BarrierCount;
import io.gpuberth.report.explain.Explanation.ContainerRequest;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.report.explain.Explanation.PodVerdict;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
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
    public record ExplainedPod(JsonNode pod, boolean exists) {}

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

    /** Tries the pod on these nodes, and lists the devices of the {@code detailed} nodes that come nearest to fitting. */
    public Explanation explain(ExplainedPod explained, List<NodeView> nodes, int detailed) {
        PodInfo pod = cache.vendors().pod(explained.pod());
        PodFacts facts = pod.facts();
        JsonNode status = explained.pod().path("status");
        if (explained.exists() && facts.phase() == PodFacts.PodPhase.FINISHED) {
            return settled(pod, PodVerdict.FINISHED, BoundPodSummary.finished(status));
        }
        if (explained.exists() && facts.bound()) {
            return settled(pod, PodVerdict.PLACED, BoundPodSummary.placed(pod, cache.view(facts.node()), status));
        }
        List<PodCause> causes = new ArrayList<>(PodCauses.of(explained, pod, cache, schedulers, now));
        PodEvaluation evaluation = evaluator.evaluate(pod);

        List<NodeResult> results = (pod.fault().isEmpty() ? nodes : List.<NodeView>of())
                .stream()
                        .map(node -> tryOn(pod, evaluation, explained.pod(), node))
                        .sorted(NodeResult.NEAREST_FIRST)
                        .toList();
        List<String> fitting =
                results.stream().filter(NodeResult::fits).map(NodeResult::name).toList();
        // Where the pod does not even fit alone, that says more.
        GroupCause.of(explained, pod, cache, evaluator)
                .filter(cause -> !fitting.isEmpty() || cause.code() == Explanation.CauseCode.GROUP_INCOMPLETE)
                .ifPresent(causes::add);
        Optional<NodeResult> nearest =
                results.stream().findFirst().filter(each -> !each.fits() && !each.lacksTheDevices());
        return new Explanation(
                ItemList.API_VERSION,
                facts.namespace(),
                facts.name(),
                causes.isEmpty() && !fitting.isEmpty() ? PodVerdict.FITS : PodVerdict.BLOCKED,
                summary(pod, evaluation, causes, results, fitting),
                SchedulerSigns.schedulerName(facts),
                Json.text(SchedulerSigns.condition(explained.pod(), "PodScheduled")
                        .path("message")),
                ContainerRequest.of(facts),
                annotations(facts),
                causes,
                nearest.map(NodeResult::name).orElse(""),
                fitting.isEmpty() ? new Remedies(cache, evaluation, pod).of(results) : List.of(),
                results.size(),
                fitting.size(),
                tally(results),
                results.stream()
                        .filter(each -> !each.lacksTheDevices())
                        .limit(detailed)
                        .map(each -> each.verdict(pod.demand(), evaluation.affinity(each.node())))
                        .toList());
    }

    private NodeResult tryOn(PodInfo pod, PodEvaluation evaluation, JsonNode manifest, NodeView node) {
        Refusal refusal = evaluation.refusal(node);
        if (refusal == null) {
            refusal = lastingHandOffTrouble(pod, node);
        }
        NodeState state = node.withReservations(node.offeredTo(pod), pod);
        List<SchedulerChecks.SchedulerRefusal> byScheduler = SchedulerChecks.of(manifest, pod, node, cache);
        if (refusal == null && byScheduler.isEmpty()) {
            // A plugin may advertise fewer devices than it lists, and the scheduler goes by that count.
            byScheduler = SchedulerChecks.totals(
                    pod, node, resource -> !node.draResources().contains(resource));
        }
        return new NodeResult(node, state, refusal, byScheduler, Nearness.of(state, pod.demand()));
    }

    /**
     * A snapshot cannot tell how long a hand-off, or the pause after a failed one, has lasted. A replica can, and the
     * scheduler quotes its refusal on the pod.
     */
    private @Nullable Refusal lastingHandOffTrouble(PodInfo pod, NodeView node) {
        Stream<Refusal> failing = node.handOffs().retryAt().keySet().stream()
                .map(resource -> Refusal.never(Reason.ADMISSION_FAILED, resource));
        Stream<Refusal> stalled = Stream.of(Refusal.never(Reason.HAND_OFF_STALLED, ""))
                .filter(each -> node.handOffs().occupied(cache.lanes(pod, node)));
        return Stream.concat(failing, stalled)
                .filter(each -> RefusalMessages.isQuotedOn(pod.facts(), each))
                .findFirst()
                .orElse(null);
    }

    private String summary(
            PodInfo pod,
            PodEvaluation evaluation,
            List<PodCause> causes,
            List<NodeResult> results,
            List<String> fitting) {
        if (!causes.isEmpty()) {
            return "It cannot be placed: " + causes.get(0).message() + ".";
        }
        if (!fitting.isEmpty()) {
            String fits = "It fits on " + Phrases.some(fitting, 3) + ".";
            if (results.stream().filter(NodeResult::fits).allMatch(each -> evaluation.usesDra(each.node()))) {
                return "It may fit on " + Phrases.some(fitting, 3)
                        + ", where a DRA driver serves the devices. Only the scheduler knows whether any is free.";
            }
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
            return (cache.outsideNodes().isEmpty()
                            ? "No node"
                            : "No node within Berth's node-selector "
                                    + Text.quote(cache.nodeSelector().text()))
                    + " has devices of "
                    + pod.demand().needs().stream().map(Need::resource).collect(Collectors.joining(" and also of "))
                    + ".";
        }
        return "No node fits. The nearest miss is " + nearest.name() + ": " + nearest.mainCause() + ".";
    }

    /** How many nodes have each barrier, with those of the nearest node first. */
    private static List<BarrierCount> tally(List<NodeResult> results) {
        Map<Explanation.Barrier, Integer> counts = new LinkedHashMap<>();
        results.forEach(each -> each.barriers().forEach(barrier -> counts.merge(barrier, 1, Integer::sum)));
        List<BarrierCount> tally = new ArrayList<>();
        counts.forEach((barrier, nodes) ->
                tally.add(new BarrierCount(nodes, barrier.code(), barrier.outside(), barrier.message())));
        return tally;
    }

    private static Explanation settled(PodInfo pod, PodVerdict verdict, String summary) {
        PodFacts facts = pod.facts();
        return new Explanation(
                ItemList.API_VERSION,
                facts.namespace(),
                facts.name(),
                verdict,
                summary,
                SchedulerSigns.schedulerName(facts),
                "",
                ContainerRequest.of(facts),
                annotations(facts),
                List.of(),
                "",
                List.of(),
                0,
                0,
                List.of(),
                List.of());
    }

    private static Map<String, String> annotations(PodFacts pod) {
        Map<String, String> chosen = new TreeMap<>();
        if (!pod.bound()) {
            pod.annotations().forEach((key, value) -> chosen.put(key, Text.line(value, 500)));
            chosen.keySet().removeAll(Set.of(Intent.KEY, AllocationRecord.KEY, PodRequeuer.TOUCH));
        }
        return chosen;
    }
}
