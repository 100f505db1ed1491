package io.gpuberth.report.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Shortfall;
import io.gpuberth.model.explain.Cut;
import io.gpuberth.model.explain.Wish;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SuggestedLimits;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.Explanation.RemedyKind;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What would make a pod fit. Each remedy has been tried on the node that it names. */
final class Remedies {
    /** The searches are too slow for every node of a large cluster, so they take the nearest. */
    private static final int NODES_SEARCHED = 20;

    private final ClusterCache cache;
    private final PodEvaluation evaluation;
    private final PodInfo pod;

    Remedies(ClusterCache cache, PodEvaluation evaluation, PodInfo pod) {
        this.cache = cache;
        this.evaluation = evaluation;
        this.pod = pod;
    }

    /** The results come nearest first. */
    List<Remedy> of(List<NodeResult> results) {
        List<NodeResult> eligible = results.stream()
                .filter(each -> each.isEligible() && !each.lacksTheDevices())
                .limit(NODES_SEARCHED)
                .toList();
        return Stream.of(
                        smallerRequest(eligible),
                        fewerConstraints(results),
                        quota(results),
                        endingPods(eligible),
                        outsideBerth(results),
                        fromVendor(results))
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<Remedy> smallerRequest(List<NodeResult> eligible) {
        record SmallerRequest(NodeResult result, Map<String, Long> limits, double kept) {}
        return eligible.stream()
                .filter(each -> each.passesScheduler() && each.refusal() != null)
                .flatMap(each -> Cut.gentlest(each.state(), pod.demand(), demand -> fits(each, demand))
                        .map(cut -> new SmallerRequest(each, limits(each, cut), cut.kept(each.state(), pod.demand())))
                        .stream())
                .filter(option -> !option.limits().isEmpty())
                .max(Comparator.comparingDouble(SmallerRequest::kept))
                .map(option -> new Remedy(
                        RemedyKind.SMALLER_REQUEST,
                        option.result().name(),
                        "Ask for at most " + SuggestedLimits.text(option.limits()) + inEachContainer()
                                + ", and it fits on " + option.result().name() + " now.",
                        option.limits(),
                        List.of()));
    }

    private Map<String, Long> limits(NodeResult result, Cut cut) {
        Pool pool = requireNonNull(result.state().pool(cut.resource()));
        Integer count = cut.count();
        return count != null
                ? Map.of(cut.resource(), (long) count)
                : SuggestedLimits.share(cache.vendors(), pool, cut.memory(), cut.cores());
    }

    private String inEachContainer() {
        return pod.demand().needs().stream().anyMatch(need -> need.asks().size() > 1) ? " in each container" : "";
    }

    private Optional<Remedy> fewerConstraints(List<NodeResult> results) {
        if (Arrays.stream(Wish.values()).noneMatch(wish -> wish.isMadeBy(pod.demand()))) {
            return Optional.empty();
        }
        for (NodeResult each : results) {
            Optional<Wish> wish = each.passesScheduler()
                    ? Wish.inTheWay(pod.demand(), demand -> fits(each, demand))
                    : Optional.empty();
            if (wish.isPresent()) {
                String what = switch (wish.get()) {
                    case IDS -> "lists of device ids";
                    case TYPES -> "lists of card types";
                    case MODES -> "choice of mode or partition";
                    case MIN_MEMORY -> "min-device-memory";
                    case ONE_NUMA -> "numa-bind";
                    case UNUSED_ONLY -> "mutex policy";
                };
                String node = each.name();
                return Optional.of(Remedy.of(
                        RemedyKind.FEWER_CONSTRAINTS,
                        node,
                        "Drop the " + what + " from its annotations, and it fits on " + node + " now."));
            }
        }
        return Optional.empty();
    }

    private Optional<Remedy> quota(List<NodeResult> results) {
        for (NodeResult each : results) {
            Refusal refusal = each.refusal();
            if (refusal != null
                    && refusal.reason() == Reason.QUOTA
                    && each.passesScheduler()
                    && cache.policies().place(each.state(), pod.demand()) instanceof Allocation plan) {
                List<String> raises = Stream.ofNullable(evaluation.headroom().check(plan))
                        .flatMap(exact -> exact.shortfalls().stream())
                        .map(this::raise)
                        .toList();
                return Optional.of(Remedy.of(
                        RemedyKind.QUOTA,
                        each.name(),
                        "Raise the ResourceQuota of " + pod.facts().namespace() + ": " + String.join(" and ", raises)
                                + ", or end one of that namespace's pods."));
            }
        }
        return Optional.empty();
    }

    private String raise(Shortfall over) {
        ManagedResource resource = cache.vendors().resources().stream()
                .filter(each -> each.name().equals(over.resource()))
                .findFirst()
                .orElseThrow();
        return cache.quotas().tightestKey(pod, over.resource()) + " by " + resource.covering(over.missing())
                + " (the pod takes " + resource.covering(over.asked()) + ", and "
                + Math.max(0, over.available()) / resource.factor() + " is left)";
    }

    private Optional<Remedy> endingPods(List<NodeResult> eligible) {
        return eligible.stream()
                .map(this::inTheWay)
                .filter(pods -> !pods.isEmpty())
                .min(Comparator.comparingInt(List::size))
                .map(Remedies::endOf);
    }

    private static Remedy endOf(List<PodInfo> pods) {
        String node = pods.get(0).facts().node();
        List<String> names =
                pods.stream().map(pod -> pod.facts().ref().key()).sorted().toList();
        String message =
                "It fits on " + node + " once " + Phrases.some(names, 8) + (names.size() == 1 ? " ends." : " end.")
                        + (pods.stream().allMatch(pod -> pod.facts().deleting()) ? " That is under way." : "");
        return new Remedy(RemedyKind.PODS_ENDING, node, message, Map.of(), names);
    }

    /** A pod without devices can be in the way only of the scheduler's totals. */
    private List<PodInfo> inTheWay(NodeResult result) {
        return VictimSearch.podsInTheWay(
                result.node(), evaluation, pod, other -> other.demand().wantsDevices() || !result.passesScheduler());
    }

    private static Optional<Remedy> outsideBerth(List<NodeResult> results) {
        return results.stream()
                .filter(each -> each.refusal() == null && !each.passesScheduler())
                .min(Comparator.comparingInt(each -> each.schedulerRefusals().size()))
                .map(each -> Remedy.of(
                        RemedyKind.OUTSIDE_BERTH,
                        each.name(),
                        "Berth would take it on " + each.name() + ", but "
                                + each.schedulerRefusals().stream()
                                        .map(SchedulerChecks.SchedulerRefusal::message)
                                        .collect(Collectors.joining(", and "))
                                + ". "
                                + each.schedulerRefusals().stream()
                                        .map(refusal -> refusal.rule().advice)
                                        .distinct()
                                        .collect(Collectors.joining(" "))));
    }

    private Optional<Remedy> fromVendor(List<NodeResult> results) {
        List<NodeView> nodes = results.stream()
                .filter(each -> each.passesScheduler()
                        && each.refusal() != null
                        && !each.refusal().resolvable())
                .map(NodeResult::node)
                .toList();
        return cache.vendors().hooks(RemedyHook.class).stream()
                .flatMap(hook -> hook.remedy(pod, nodes, cache.watchedObjects()).stream())
                .findFirst();
    }

    private boolean fits(NodeResult result, Demand demand) {
        Refusal now = result.refusal();
        boolean stalled =
                now != null && (now.reason() == Reason.HAND_OFF_STALLED || now.reason() == Reason.ADMISSION_FAILED);
        NodeView node = result.node();
        return !stalled && evaluation.asking(demand).refusal(node, node.offeredTo(pod)) == null;
    }
}
