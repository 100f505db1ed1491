package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.report.explain.Explanation.CauseCode;
import io.gpuberth.report.explain.Explanation.ContainerRequest;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.report.explain.Explanation.PodVerdict;
import io.gpuberth.report.explain.Explanation.PreemptionOutlook;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.GroupPlan;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Says where a pod is, or why it has no node and what would give it one. */
public final class Explainer {
    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final Set<String> schedulers;
    private final Instant now;
    private final boolean preemption;

    /**
     * @param configured the schedulers whose configuration calls Berth, as far as that is known
     * @param preemption the setting of that name
     */
    public Explainer(
            ClusterCache cache, NodeEvaluator evaluator, Set<String> configured, Instant now, boolean preemption) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.schedulers = new TreeSet<>(configured);
        this.schedulers.addAll(SchedulerSigns.schedulersCallingBerth(cache));
        this.now = now;
        this.preemption = preemption;
    }

    /** Tries a pod of the cluster on these nodes, and lists the devices of the {@code detailed} that come nearest to fitting. */
    public Explanation explain(JsonNode manifest, List<NodeView> nodes, int detailed) {
        PodInfo pod = cache.vendors().pod(manifest);
        PodFacts facts = pod.facts();
        JsonNode status = manifest.path("status");
        if (facts.phase() == PodFacts.PodPhase.FINISHED) {
            return settled(facts, PodVerdict.FINISHED, BoundPodSummary.finished(status));
        }
        if (facts.bound()) {
            return settled(facts, PodVerdict.PLACED, BoundPodSummary.placed(pod, cache.view(facts.node()), status));
        }
        Scenario scenario = Scenario.of(manifest, pod, emptyTrial());
        Diagnosis diagnosis = diagnose(pod, nodes);
        return explanation(
                scenario,
                diagnosis,
                new Answer(
                        diagnosis.verdict(),
                        diagnosis.summary(),
                        remedies(scenario, diagnosis, nodes),
                        1,
                        diagnosis.verdict() == PodVerdict.BLOCKED ? 0 : 1,
                        List.of()),
                detailed);
    }

    /** Only the verdict and summary of a waiting pod. Its remedies would be most of the work. */
    Explanation summarize(JsonNode manifest, List<NodeView> nodes) {
        PodInfo pod = cache.vendors().pod(manifest);
        Diagnosis diagnosis = diagnose(pod, nodes);
        return settled(pod.facts(), diagnosis.verdict(), diagnosis.summary());
    }

    /** The reason that {@link #explain} would give for a waiting pod. */
    String reason(PodInfo pod) {
        return diagnose(pod, cache.allViews()).reason();
    }

    private Diagnosis diagnose(PodInfo pod, List<NodeView> nodes) {
        PodTrial trial = new PodTrial(pod, emptyTrial());
        List<NodeResult> results = trial.on(nodes);
        List<PodCause> causes = new ArrayList<>(causes(pod, true, claim -> false));
        // Where the pod does not even fit alone, that says more.
        GroupCause.of(pod, cache, evaluator)
                .filter(cause -> cause.code() == CauseCode.GROUP_INCOMPLETE
                        || results.stream().anyMatch(NodeResult::fits))
                .ifPresent(causes::add);
        return new Diagnosis(pod, trial.evaluation(), causes, results, cache);
    }

    /** A remedy for a member of a group must let all of them in, which is tried only where they are alike. */
    private List<Remedy> remedies(Scenario scenario, Diagnosis diagnosis, List<NodeView> nodes) {
        PodInfo pod = scenario.pod();
        Optional<PodGroup> group = cache.groups().starting(pod);
        if (!pod.fault().isEmpty()
                || (group.isEmpty() && !diagnosis.fitting().isEmpty())
                || diagnosis.verdict() != PodVerdict.BLOCKED
                || group.stream().flatMap(each -> each.members().stream()).anyMatch(member -> !isAlike(member, pod))) {
            return List.of();
        }
        int groupSize = group.map(PodGroup::startingSize).orElse(0);
        Replicas replicas = new Replicas(Math.max(1, groupSize), nodes, false, groupSize);
        Replicas.PlacedReplicas placed = replicas.place(scenario);
        return placed.count() == replicas.count()
                ? List.of()
                : new Remedies(scenario, replicas, placed)
                        .of(
                                placed.count() == 0
                                        ? diagnosis.results()
                                        : placed.next().trial().on(nodes));
    }

    private static boolean isAlike(PodInfo one, PodInfo other) {
        return one.facts().spec().equals(other.facts().spec())
                && one.demand().equals(other.demand())
                && one.selectors().equals(other.selectors())
                && one.facts().waiting().rules().equals(other.facts().waiting().rules());
    }

    TrialCluster emptyTrial() {
        return new TrialCluster(cache, evaluator);
    }

    List<PodCause> causes(PodInfo pod, boolean exists, Predicate<String> newClaims) {
        return PodCauses.of(pod, exists, newClaims, cache, schedulers, now);
    }

    /** What differs between a pod of the cluster and a manifest's replicas. The caveats are further things that were not judged. */
    record Answer(
            PodVerdict verdict,
            String summary,
            List<Remedy> remedies,
            int replicas,
            int replicasFitting,
            List<String> caveats) {}

    Explanation explanation(Scenario scenario, Diagnosis diagnosis, Answer answer, int detailed) {
        PodInfo pod = scenario.pod();
        PodFacts facts = pod.facts();
        List<NodeResult> results = diagnosis.results();
        boolean heldUp = diagnosis.causes().stream().anyMatch(cause -> cause.code() != CauseCode.GROUP_DOES_NOT_FIT);
        return new Explanation(
                ItemList.API_VERSION,
                facts.namespace(),
                facts.name(),
                answer.verdict(),
                answer.summary(),
                SchedulerSigns.schedulerName(facts),
                Json.text(SchedulerSigns.condition(scenario.manifest(), "PodScheduled")
                        .path("message")),
                ContainerRequest.of(facts),
                annotations(facts),
                diagnosis.causes(),
                diagnosis.nearestMiss().map(NodeResult::name).orElse(""),
                answer.remedies().stream()
                        .map(remedy -> heldUp ? RemedyText.besidesCauses(remedy) : remedy)
                        .toList(),
                results.size(),
                diagnosis.fitting().size(),
                diagnosis.tally(),
                results.stream()
                        .filter(each -> !each.lacksTheDevices())
                        .limit(detailed)
                        .map(each -> each.verdict(
                                pod.demand(), diagnosis.evaluation().affinity(each.node())))
                        .toList(),
                answer.replicas(),
                answer.replicasFitting(),
                Stream.concat(Unjudged.of(facts, cache).stream(), answer.caveats().stream())
                        .toList(),
                answer.verdict() == PodVerdict.BLOCKED
                        ? new PreemptionForecast(scenario, preemption).of(results, heldUp)
                        : PreemptionOutlook.NOT_NEEDED);
    }

    private static Explanation settled(PodFacts pod, PodVerdict verdict, String summary) {
        return Explanation.untried(
                pod.ref(), verdict, summary, SchedulerSigns.schedulerName(pod), ContainerRequest.of(pod));
    }

    private static Map<String, String> annotations(PodFacts pod) {
        Map<String, String> chosen = new TreeMap<>();
        pod.annotations().forEach((key, value) -> chosen.put(key, Text.line(value, 500)));
        chosen.keySet()
                .removeAll(Set.of(Intent.KEY, AllocationRecord.KEY, PodRequeuer.TOUCH, RoomPlan.KEY, GroupPlan.KEY));
        return chosen;
    }
}
