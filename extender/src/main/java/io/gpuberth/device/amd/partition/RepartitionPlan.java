package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.model.amd.AmdDaemons;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.DcmPreflight;
import io.gpuberth.model.amd.PlanAction;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.Sight;
import io.gpuberth.model.amd.State;
import io.gpuberth.model.amd.Tenant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * What taking one node to a profile would involve.
 *
 * @param blockers why it cannot be done
 * @param cautions what may go wrong, though Berth cannot be sure
 */
public record RepartitionPlan(
        LiveAmdNode node,
        Procedure.Goal goal,
        PlanAction action,
        List<String> blockers,
        List<String> cautions,
        List<Tenant> leaving,
        List<BlockingBudget> budgets) {

    /** A disruption budget that allows fewer evictions than the node needs. */
    public record BlockingBudget(String key, int allowed, long needed) {}

    /** What the user has overruled: the signs that the run cannot succeed, and a run that is under way. */
    public record Overrides(boolean force, boolean otherRun) {
        static final Overrides NONE = new Overrides(false, false);
    }

    public static RepartitionPlan of(
            AmdNodeClient nodeClient, LiveAmdNode node, Procedure.Goal goal, Overrides overrides) {
        PlanAction action = PlanAction.of(node.amd(), goal);
        if (action == PlanAction.NOTHING || action == PlanAction.UNLABEL) {
            return new RepartitionPlan(node, goal, action, List.of(), List.of(), List.of(), List.of());
        }
        List<String> blockers =
                action == PlanAction.START ? blockers(node, goal.profile(), overrides) : new ArrayList<>();
        Run run = node.amd().run();
        if (action == PlanAction.RESUME && run != null && run.step().compareTo(Run.Step.TAINTED) > 0) {
            return new RepartitionPlan(node, goal, action, blockers, List.of(), List.of(), List.of());
        }
        List<LivePod> pods = nodeClient.podsOn(node.name());
        List<Tenant> tenants = pods.stream().map(LivePod::tenant).toList();
        tenants.stream()
                .filter(pod -> pod.usesGpu() && pod.kind() == Tenant.Kind.STATIC)
                .forEach(pod -> blockers.add("the static pod " + pod.key() + " holds a GPU, and cannot be evicted"));
        List<Tenant> leaving = tenants.stream()
                .filter(pod -> pod.fate() != Tenant.Fate.STAYS && !pod.leaving())
                .toList();
        DcmPreflight dcm = DcmPreflight.of(
                pods.stream().flatMap(pod -> Stream.ofNullable(pod.dcm())).toList(), goal.profile());
        List<String> obstacles = new ArrayList<>(
                action == PlanAction.START ? obstacles(nodeClient, node.amd(), goal.profile()) : List.of());
        obstacles.addAll(dcm.obstacles());
        List<String> cautions = new ArrayList<>();
        for (String obstacle : obstacles) {
            if (overrides.force()) {
                cautions.add("forced, although " + obstacle);
            } else {
                blockers.add(obstacle + " (--force tries it anyway)");
            }
        }
        cautions.addAll(dcm.cautions());
        cautions.addAll(AmdDaemons.cautions(tenants));
        if (action == PlanAction.START && node.amd().isSplitAssumed()) {
            cautions.add("no label tells its present mode, so it is only assumed to have "
                    + node.amd().gpus() + " GPUs");
        }
        return new RepartitionPlan(node, goal, action, blockers, cautions, leaving, budgets(nodeClient, pods));
    }

    /** Why the run cannot succeed, as far as Berth can tell. The user may know better. */
    private static List<String> obstacles(AmdNodeClient nodeClient, AmdNode node, Profile profile) {
        List<String> obstacles = new ArrayList<>();
        if (isLegible(profile) && node.state() != State.UNSUPPORTED) {
            ProfileChoice.faults(profile, node).forEach(fault -> obstacles.add(faulty(profile, fault)));
        }
        nodeClient.nodeSelector().requirements().stream()
                .map(SelectorRequirement::key)
                .filter(AmdKeys::changesInARun)
                .distinct()
                .forEach(key -> obstacles.add("node-selector depends on the label " + key
                        + ", which a run changes, so the node may leave it halfway and stay closed"));
        return obstacles;
    }

    private static boolean isLegible(Profile profile) {
        return profile.unreadable().isEmpty() && !profile.entries().isEmpty();
    }

    private static String faulty(Profile profile, String fault) {
        return "the profile " + profile.name() + " is faulty: " + fault;
    }

    private static List<String> blockers(LiveAmdNode live, Profile profile, Overrides overrides) {
        AmdNode node = live.amd();
        Run run = node.run();
        List<String> blockers = new ArrayList<>();
        if (node.state() == State.UNSUPPORTED) {
            blockers.add("it runs HAMi's fork of the device plugin, whose counts are sharing slots and not partitions");
            return blockers;
        }
        if (node.state() == State.UNREADABLE) {
            blockers.add(
                    "its annotation " + AmdKeys.RUN + " is damaged or from a later release; remove it to start afresh");
        }
        if (node.model() == null) {
            blockers.add("its model is unknown; run AMD's labeller so that it has the label " + AmdKeys.DEVICE_ID
                    + ", or add that id to amd-models in the settings");
        }
        if (live.dcmTaint() == Sight.Taint.FOREIGN) {
            blockers.add("it has an amd-dcm taint that Berth did not set, and will not lift; remove it first");
        }
        if (run != null && run.step().isActive() && !overrides.otherRun()) {
            blockers.add("another run, to " + run.profile() + " by "
                    + run.origin().label() + ", is at the step " + run.step().label() + " since " + run.since()
                    + "; let it end, resume it, or give --take-over");
        }
        if (!isLegible(profile)) {
            profile.defects().forEach(defect -> blockers.add(faulty(profile, defect)));
        }
        return blockers;
    }

    /** Pods that have not started may be evicted whatever their budget says. */
    private static List<BlockingBudget> budgets(AmdNodeClient nodeClient, List<LivePod> pods) {
        List<PodFacts> evicted = pods.stream()
                .filter(pod -> pod.tenant().fate() == Tenant.Fate.EVICTED
                        && pod.tenant().running())
                .map(LivePod::facts)
                .filter(pod -> !pod.deleting())
                .toList();
        return evicted.stream()
                .map(PodFacts::namespace)
                .distinct()
                .sorted()
                .flatMap(namespace -> nodeClient.budgets(namespace).stream())
                .map(budget -> new BlockingBudget(
                        budget.ref().key(),
                        budget.disruptionsAllowed(),
                        evicted.stream().filter(budget::covers).count()))
                .filter(budget -> budget.needed() > budget.allowed())
                .toList();
    }
}
