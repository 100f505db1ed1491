package io.gpuberth.report.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Reason;
import io.gpuberth.model.explain.Cut;
import io.gpuberth.report.SuggestedLimits;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.RemedyStep.StepAction;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What would make a pod fit. Each remedy is applied to a copy of the pod and the cluster, and offered only if it works. */
final class Remedies {
    /** The searches are too slow for every node of a large cluster, so they take the nearest. */
    private static final int NODES_SEARCHED = 20;

    /** How often more pods are ended for one more replica. */
    private static final int ROUNDS_OF_ENDING = 16;

    /** Changes that let one more pod onto the node. Among those of one kind, a lower cost is better. */
    private record Proposal(NodeView node, Scenario scenario, double cost) {}

    private final Scenario start;
    private final Replicas replicas;
    private final Replicas.PlacedReplicas unchanged;

    /** {@code unchanged} is how far the replicas get from {@code start}. */
    Remedies(Scenario start, Replicas replicas, Replicas.PlacedReplicas unchanged) {
        this.start = start;
        this.replicas = replicas;
        this.unchanged = unchanged;
    }

    /** The results are for the first replica that does not fit, and come nearest first. */
    List<Remedy> of(List<NodeResult> results) {
        Scenario now = unchanged.next();
        List<NodeResult> usable = results.stream()
                .filter(each ->
                        !each.lacksTheDevices() && OutsideSteps.forRules(each).isPresent())
                .toList();
        List<NodeResult> eligible =
                usable.stream().filter(NodeResult::isEligible).toList();
        List<NodeResult> nearest = eligible.stream().limit(NODES_SEARCHED).toList();
        List<List<RemedyStep>> drops = droppable(now);

        List<Remedy> found = new ArrayList<>();
        fewerReplicas().ifPresent(found::add);
        first(cheapestFirst(nearest.stream().flatMap(each -> smaller(each.node(), now).stream())))
                .ifPresent(found::add);
        int thatShrink = found.size();
        first(drops.stream().flatMap(steps -> fitting(eligible, now.with(steps))))
                .ifPresent(found::add);
        Optional<Remedy> ending = first(endingPods(nearest, now));
        first(fitting(
                        eligible.stream()
                                .filter(each ->
                                        each.refusal() != null && each.refusal().reason() == Reason.QUOTA)
                                .toList(),
                        now.raisingQuota()))
                .map(remedy -> ending.isEmpty() ? RemedyText.withNoPodsEnd(remedy) : remedy)
                .ifPresent(found::add);
        ending.ifPresent(found::add);
        first(outsideBerth(usable, now)).ifPresent(found::add);
        fromVendor(results).ifPresent(found::add);
        if (found.size() == thatShrink) {
            severalChanges(usable, drops, found.isEmpty()).ifPresent(found::add);
        }
        return found;
    }

    private Optional<Remedy> fewerReplicas() {
        return unchanged.count() > 0 && mayShrinkTo(unchanged) && !unchanged.needsDra()
                ? Optional.of(RemedyText.fewerReplicas(unchanged.count()))
                : Optional.empty();
    }

    private boolean mayShrinkTo(Replicas.PlacedReplicas placed) {
        return !replicas.onePerNode() && placed.count() >= replicas.groupSize();
    }

    private Optional<Proposal> smaller(NodeView node, Scenario scenario) {
        PodTrial trial = scenario.trial();
        NodeResult result = trial.on(node);
        if (!result.isEligible() || result.refusal() == null) {
            return Optional.empty();
        }
        PodInfo pod = scenario.pod();
        NodeView view = result.node();
        return Cut.gentlest(
                        result.state(),
                        pod.demand(),
                        demand -> trial.evaluation().asking(demand).refusal(view, view.offeredTo(pod)) == null)
                .map(cut -> new Proposal(
                        node,
                        scenario.with(limits(result, cut)).with(OutsideSteps.forTotals(result)),
                        -cut.kept(result.state(), pod.demand())));
    }

    private List<RemedyStep> limits(NodeResult result, Cut cut) {
        Integer count = cut.count();
        Map<String, Long> limits = count != null
                ? Map.of(cut.resource(), (long) count)
                : SuggestedLimits.share(
                        start.cluster().cache().vendors(),
                        requireNonNull(result.state().pool(cut.resource())),
                        cut.memory(),
                        cut.cores());
        return limits.entrySet().stream()
                .map(limit -> new RemedyStep(
                        StepAction.SET_LIMIT, limit.getKey(), limit.getValue().toString()))
                .toList();
    }

    /** Each annotation that narrows the pod's choice of devices, and then all of them. */
    private static List<List<RemedyStep>> droppable(Scenario scenario) {
        PodInfo pod = scenario.pod();
        List<RemedyStep> all = pod.facts().annotations().keySet().stream()
                .sorted()
                .map(key -> RemedyStep.of(StepAction.DROP_ANNOTATION, key))
                .filter(step -> {
                    PodInfo without = scenario.with(List.of(step)).pod();
                    return !without.demand().needs().equals(pod.demand().needs())
                            || !without.selectors().equals(pod.selectors());
                })
                .toList();
        return Stream.concat(all.stream().map(List::of), Stream.of(all).filter(steps -> steps.size() > 1))
                .toList();
    }

    private static Stream<Proposal> endingPods(List<NodeResult> nodes, Scenario scenario) {
        return cheapestFirst(nodes.stream().flatMap(each -> ending(each.node(), scenario).stream()));
    }

    private static Optional<Proposal> ending(NodeView node, Scenario scenario) {
        List<RemedyStep> steps = EndingPods.on(node, scenario);
        return steps.isEmpty() ? Optional.empty() : Optional.of(new Proposal(node, scenario.with(steps), steps.size()));
    }

    private static Stream<Proposal> outsideBerth(List<NodeResult> results, Scenario scenario) {
        return results.stream()
                .filter(each -> each.refusal() == null)
                .sorted(Comparator.comparingInt(each -> each.schedulerRefusals().size()))
                .limit(NODES_SEARCHED)
                .map(each -> new Proposal(
                        each.node(),
                        scenario.with(OutsideSteps.forRules(each).orElseThrow()).with(OutsideSteps.forTotals(each)),
                        0));
    }

    /** On the nearest node where some changes together do it, the fewest kinds of them. */
    private Optional<Remedy> severalChanges(List<NodeResult> results, List<List<RemedyStep>> drops, boolean mayCut) {
        return results.stream()
                .limit(NODES_SEARCHED)
                .flatMap(each -> {
                    Scenario base =
                            unchanged.next().with(OutsideSteps.forRules(each).orElseThrow());
                    List<Scenario> bases = Stream.concat(
                                    Stream.of(base), drops.stream().map(base::with))
                            .flatMap(scenario -> base.cluster().cache().quotas().limits(scenario.pod())
                                    ? Stream.of(scenario, scenario.raisingQuota())
                                    : Stream.of(scenario))
                            .toList();
                    return first(bases.stream().map(scenario -> new Proposal(each.node(), scenario, 0)))
                            .or(() -> first(bases.stream().flatMap(scenario -> ending(each.node(), scenario).stream())))
                            .or(() -> first(bases.stream()
                                    .map(scenario ->
                                            new Proposal(each.node(), scenario.with(OutsideSteps.forTotals(each)), 0))))
                            .or(() -> first(bases.stream()
                                    .filter(scenario -> mayCut)
                                    .flatMap(scenario -> smaller(each.node(), scenario).stream())))
                            .stream();
                })
                .findFirst();
    }

    /** A vendor tries only its own devices, on an empty node, for one pod. */
    private Optional<Remedy> fromVendor(List<NodeResult> results) {
        PodInfo pod = start.pod();
        if (replicas.count() > 1
                || (pod.selectors().affinity() != null
                        && !start.trial().evaluation().isFirstOfItsPartners())) {
            return Optional.empty();
        }
        List<NodeView> nodes = results.stream()
                .filter(each -> each.node().served()
                        && each.refusal() != null
                        && !each.refusal().resolvable()
                        && each.quota() == null)
                .map(NodeResult::node)
                .toList();
        ClusterCache cache = start.cluster().cache();
        SchedulerChecks checks = new SchedulerChecks(pod, cache);
        List<NodeView> offered = nodes.stream()
                .filter(node ->
                        !node.idle().pools().isEmpty() && checks.on(node).isEmpty())
                .toList();
        return cache.vendors().hooks(RemedyHook.class).stream()
                .flatMap(hook -> hook.remedy(pod, offered, cache.watchedObjects()).stream())
                .findFirst();
    }

    private static Stream<Proposal> fitting(List<NodeResult> nodes, Scenario scenario) {
        PodTrial trial = scenario.trial();
        return nodes.stream()
                .filter(each -> trial.on(each.node()).fits())
                .limit(NODES_SEARCHED)
                .map(each -> new Proposal(each.node(), scenario, 0));
    }

    private static Stream<Proposal> cheapestFirst(Stream<Proposal> proposals) {
        return proposals.sorted(Comparator.comparingDouble(Proposal::cost));
    }

    private Optional<Remedy> first(Stream<Proposal> proposals) {
        return proposals.flatMap(proposal -> verified(proposal).stream()).findFirst();
    }

    /** Applies the changes from the start, and places every replica anew. */
    private Optional<Remedy> verified(Proposal proposal) {
        if (!proposal.scenario().trial().on(proposal.node()).fits()) {
            return Optional.empty();
        }
        Scenario changed = start.following(proposal.scenario());
        Replicas.PlacedReplicas placed =
                (replicas.count() == 1 ? replicas.only(proposal.node()) : replicas).place(changed);
        boolean endsPods = changed.steps().stream().anyMatch(step -> step.action() == StepAction.END_POD);
        for (int round = 0; endsPods && placed.count() < replicas.count() && round < ROUNDS_OF_ENDING; round++) {
            Scenario next = placed.next();
            Optional<Proposal> more = endingPods(
                            next.trial().on(replicas.nodes()).stream()
                                    .limit(NODES_SEARCHED)
                                    .toList(),
                            next)
                    .findFirst();
            if (more.isEmpty()) {
                break;
            }
            changed = start.following(more.get().scenario());
            placed = replicas.place(changed);
        }
        boolean enough =
                placed.count() == replicas.count() || (mayShrinkTo(placed) && placed.count() > unchanged.count());
        return enough && !placed.needsDra()
                ? Optional.of(new RemedyText(start, replicas).of(changed, placed))
                : Optional.empty();
    }
}
