package io.gpuberth.report.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Demand;
import io.gpuberth.model.explain.Wish;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SuggestedLimits;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.Explanation.RemedyKind;
import io.gpuberth.report.explain.RemedyStep.StepAction;
import io.gpuberth.scheduler.cache.QuotaTrial;
import io.gpuberth.scheduler.cache.ShareQuota;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Puts the steps of a remedy that has been verified into words. */
record RemedyText(Scenario start, Replicas replicas) {

    static Remedy fewerReplicas(int count) {
        return new Remedy(
                RemedyKind.FEWER_REPLICAS,
                "",
                "Run at most " + Phrases.count(count, "replica") + ".",
                Map.of(),
                List.of(),
                List.of(new RemedyStep(StepAction.SET_REPLICAS, "", Integer.toString(count))));
    }

    static Remedy withNoPodsEnd(Remedy quota) {
        return reworded(quota, quota.message() + " No pod's end would free enough of the quota.");
    }

    /** For a pod that something else holds up too. */
    static Remedy besidesCauses(Remedy remedy) {
        String message = remedy.message();
        return reworded(
                remedy,
                "After that, " + Character.toLowerCase(message.charAt(0))
                        + message.substring(1).replace(" now.", "."));
    }

    private static Remedy reworded(Remedy remedy, String message) {
        return new Remedy(remedy.kind(), remedy.node(), message, remedy.limits(), remedy.pods(), remedy.steps());
    }

    Remedy of(Scenario changed, Replicas.PlacedReplicas placed) {
        List<RemedyStep> steps = new ArrayList<>(changed.steps());
        Map<String, Long> limits = new LinkedHashMap<>();
        steps.stream()
                .filter(step -> step.action() == StepAction.SET_LIMIT)
                .forEach(step -> limits.put(step.target(), Long.parseLong(step.value())));
        List<String> pods = targets(steps, StepAction.END_POD);
        Set<String> phrases = new LinkedHashSet<>();
        steps.forEach(step -> phrases.add(phrase(step, changed, limits)));
        for (QuotaTrial.Overdraft overdraft : placed.overdrafts()) {
            phrases.add(raise(overdraft, steps));
        }
        Set<RemedyKind> kinds = steps.stream().map(step -> kind(step.action())).collect(Collectors.toSet());
        RemedyKind kind = kinds.size() == 1 ? kinds.iterator().next() : RemedyKind.SEVERAL_CHANGES;
        if (placed.count() < replicas.count()) {
            steps.add(new RemedyStep(StepAction.SET_REPLICAS, "", Integer.toString(placed.count())));
        }

        String node = placed.nodes().get(placed.count() - 1);
        String change = String.join(phrases.size() == 2 ? ", and also " : "; ", phrases);
        String message = kind == RemedyKind.PODS_ENDING && replicas.count() == 1
                ? "It fits on " + node + " once " + Phrases.some(pods, 8) + (pods.size() == 1 ? " ends." : " end.")
                        + (areLeaving(pods) ? " That is under way." : "")
                : Character.toUpperCase(change.charAt(0)) + change.substring(1)
                        + (phrases.size() == 1 ? ", and " : ". Then ") + outcome(placed, node, phrases.size() == 1)
                        + ".";
        return new Remedy(kind, node, message, limits, pods, steps);
    }

    private String outcome(Replicas.PlacedReplicas placed, String node, boolean atOnce) {
        if (replicas.count() == 1) {
            return "it fits on " + node + (atOnce ? " now" : "");
        }
        String all = replicas.count()
                + (replicas.groupSize() >= replicas.count() ? " pods of its group fit" : " replicas fit");
        return placed.count() == replicas.count() ? "all " + all : placed.count() + " of " + all;
    }

    private String phrase(RemedyStep step, Scenario changed, Map<String, Long> limits) {
        String target = Text.line(step.target(), 320);
        return switch (step.action()) {
            case SET_LIMIT ->
                "ask for at most " + SuggestedLimits.text(limits)
                        + (start.pod().demand().needs().stream()
                                        .anyMatch(need -> need.asks().size() > 1)
                                ? " in each container"
                                : "");
            case SET_REQUEST -> "request at most " + target + ": " + step.value() + " for the whole pod";
            case DROP_ANNOTATION -> "drop the annotation " + target + wish(step);
            case TOLERATE -> "add a toleration for the taint " + target;
            case DROP_NODE_SELECTOR -> "drop the nodeSelector";
            case DROP_NODE_AFFINITY -> "drop the required node affinity";
            case UNCORDON -> "run kubectl uncordon " + target;
            case ADVERTISE -> "let Berth advertise " + target + " (see berth doctor)";
            case END_POD -> "end " + Phrases.some(targets(changed.steps(), StepAction.END_POD), 8);
            case RAISE_QUOTA, SET_REPLICAS -> throw new IllegalArgumentException(step + " follows from the outcome");
        };
    }

    /** What the annotation is for, where its key may not say. */
    private String wish(RemedyStep drop) {
        Demand without = start.with(List.of(drop)).pod().demand();
        return Arrays.stream(Wish.values())
                .filter(wish -> wish.isMadeBy(start.pod().demand()) && !wish.isMadeBy(without))
                .findFirst()
                .map(wish -> switch (wish) {
                    case IDS -> " (its list of device ids)";
                    case TYPES -> " (its list of card types)";
                    case MODES -> " (its choice of mode or partition)";
                    case UNUSED_ONLY -> " (its mutex policy)";
                    case MIN_MEMORY, ONE_NUMA -> "";
                })
                .orElse("");
    }

    /** Adds a step for each key that is too low, since the next lowest would become the limit. */
    private String raise(QuotaTrial.Overdraft overdraft, List<RemedyStep> steps) {
        ShareQuota quota = overdraft.quota();
        long more = start.cluster().cache().vendors().resources().stream()
                .filter(each -> each.name().equals(overdraft.resource()))
                .findFirst()
                .orElseThrow()
                .covering(overdraft.amount());
        long limit = requireNonNull(quota.hard().get(overdraft.resource())) + more;
        List<String> raises = new ArrayList<>();
        requireNonNull(quota.keys().get(overdraft.resource())).forEach((key, amount) -> {
            if (amount < limit) {
                steps.add(new RemedyStep(StepAction.RAISE_QUOTA, quota.name() + " " + key, Long.toString(limit)));
                raises.add(key + " by " + (limit - amount));
            }
        });
        return "raise " + String.join(" and ", raises) + ", to " + limit + ", in the ResourceQuota " + quota.namespace()
                + "/" + quota.name();
    }

    private boolean areLeaving(List<String> pods) {
        return pods.stream()
                .map(key -> start.cluster()
                        .cache()
                        .pod(ObjectRef.pod(key.substring(0, key.indexOf('/')), key.substring(key.indexOf('/') + 1))))
                .allMatch(pod -> pod == null || pod.facts().deleting());
    }

    private static List<String> targets(List<RemedyStep> steps, StepAction action) {
        return steps.stream()
                .filter(step -> step.action() == action)
                .map(RemedyStep::target)
                .toList();
    }

    private static RemedyKind kind(StepAction action) {
        return switch (action) {
            case SET_LIMIT -> RemedyKind.SMALLER_REQUEST;
            case DROP_ANNOTATION -> RemedyKind.FEWER_CONSTRAINTS;
            case END_POD -> RemedyKind.PODS_ENDING;
            case RAISE_QUOTA -> RemedyKind.QUOTA;
            case SET_REPLICAS -> RemedyKind.FEWER_REPLICAS;
            case SET_REQUEST, TOLERATE, DROP_NODE_SELECTOR, DROP_NODE_AFFINITY, UNCORDON, ADVERTISE ->
                RemedyKind.OUTSIDE_BERTH;
        };
    }
}
