package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.Sight;
import io.gpuberth.model.amd.State;
import io.gpuberth.model.amd.Tenant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * What taking one node to a profile would involve.
 *
 * @param blockers why it cannot be done
 * @param cautions what may go wrong, though Berth cannot be sure
 */
public record RepartitionPlan(
        Machine node,
        Procedure.Goal goal,
        Action action,
        List<String> blockers,
        List<String> cautions,
        List<Tenant> leaving,
        List<Budget> budgets) {

    public enum Action {
        NOTHING,
        /** The GPUs are right already, and only DCM's labels come off. */
        UNLABEL,
        RESUME,
        START
    }

    /** A disruption budget that allows fewer evictions than the node needs. */
    public record Budget(String key, int allowed, int needed) {}

    /** What the user has overruled. */
    public record Overrides(boolean misfits, boolean otherRun) {
        static final Overrides NONE = new Overrides(false, false);
    }

    public static RepartitionPlan of(AmdNodeClient nodeClient, Machine node, Procedure.Goal goal, Overrides overrides) {
        Action action = action(node.amd(), goal);
        if (action == Action.NOTHING || action == Action.UNLABEL) {
            return new RepartitionPlan(node, goal, action, List.of(), List.of(), List.of(), List.of());
        }
        List<String> blockers = action == Action.START ? blockers(node, goal.profile(), overrides) : new ArrayList<>();
        Run run = node.amd().run();
        if (action == Action.RESUME && run != null && run.step().compareTo(Run.Step.TAINTED) > 0) {
            return new RepartitionPlan(node, goal, action, blockers, List.of(), List.of(), List.of());
        }
        List<Pod> pods = nodeClient.podsOn(node.name());
        List<Tenant> tenants = pods.stream().map(Tenants::of).toList();
        tenants.stream()
                .filter(pod -> pod.usesGpu() && pod.kind() == Tenant.Kind.STATIC)
                .forEach(pod -> blockers.add("the static pod " + pod.key() + " holds a GPU, and cannot be evicted"));
        List<Tenant> leaving = tenants.stream()
                .filter(pod -> pod.fate() != Tenant.Fate.STAYS && !pod.leaving())
                .toList();
        return new RepartitionPlan(node, goal, action, blockers, cautions(tenants), leaving, budgets(nodeClient, pods));
    }

    private static Action action(AmdNode node, Procedure.Goal goal) {
        Run run = node.run();
        Profile profile = goal.profile();
        if (run != null && run.step().isActive()) {
            boolean same = run.origin() == goal.origin()
                    && run.profile().equals(profile.name())
                    && run.dropLabel() == goal.dropLabel();
            return same ? Action.RESUME : Action.START;
        }
        if (Procedure.isAt(node, profile)) {
            return goal.dropLabel() ? Action.UNLABEL : Action.NOTHING;
        }
        boolean wholeAndUnlabelled = goal.revert()
                && node.state() == State.READY
                && node.profileName().isEmpty()
                && profile.layout(node.gpus()).agreesWith(node.advertised(), node.model())
                && node.misfits(profile).isEmpty();
        return wholeAndUnlabelled ? Action.NOTHING : Action.START;
    }

    private static List<String> blockers(Machine machine, Profile profile, Overrides overrides) {
        AmdNode node = machine.amd();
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
        if (machine.taint() == Sight.Taint.FOREIGN) {
            blockers.add("it has an amd-dcm taint that Berth did not set, and will not lift; remove it first");
        }
        if (run != null && run.step().isActive() && !overrides.otherRun()) {
            blockers.add("another run, to " + run.profile() + " by "
                    + run.origin().label() + ", is at the step " + run.step().label() + " since " + run.since()
                    + "; let it end, resume it, or give --take-over");
        }
        String faulty = "the profile " + profile.name() + " is faulty: ";
        profile.defects().forEach(defect -> blockers.add(faulty + defect));
        if (profile.defects().isEmpty() && !overrides.misfits()) {
            node.misfits(profile).forEach(misfit -> blockers.add(faulty + misfit + " (--force tries it anyway)"));
        }
        return blockers;
    }

    private static List<String> cautions(List<Tenant> tenants) {
        List<String> cautions = new ArrayList<>();
        if (tenants.stream().noneMatch(pod -> pod.kind() == Tenant.Kind.MANAGER)) {
            cautions.add("no pod of DCM was recognized on the node; without one, the run can only time out");
        }
        for (Tenant pod : tenants) {
            if (pod.mustRestart() && pod.tolerant()) {
                cautions.add(pod.key() + " tolerates the taint, so it will not restart; delete it once DCM is done");
            } else if (pod.kind() == Tenant.Kind.MANAGER && !pod.tolerant()) {
                cautions.add(pod.key() + " is DCM, and lacks the toleration that would let it stay");
            }
        }
        return cautions;
    }

    /** Pods that have not started may be evicted whatever their budget says. */
    private static List<Budget> budgets(AmdNodeClient nodeClient, List<Pod> pods) {
        Map<String, List<Pod>> byNamespace = new TreeMap<>();
        for (Pod pod : pods) {
            Tenant tenant = Tenants.of(pod);
            if (tenant.fate() == Tenant.Fate.EVICTED && tenant.running() && !tenant.leaving()) {
                byNamespace
                        .computeIfAbsent(tenant.namespace(), any -> new ArrayList<>())
                        .add(pod);
            }
        }
        List<Budget> budgets = new ArrayList<>();
        byNamespace.forEach((namespace, evicted) -> {
            for (PodDisruptionBudget budget : nodeClient.request(client -> client.policy()
                    .v1()
                    .podDisruptionBudget()
                    .inNamespace(namespace)
                    .list()
                    .getItems())) {
                int needed = (int) evicted.stream()
                        .filter(pod -> Matching.selects(
                                budget.getSpec().getSelector(),
                                pod.getMetadata().getLabels()))
                        .count();
                int allowed = budget.getStatus() == null
                        ? 0
                        : Objects.requireNonNullElse(budget.getStatus().getDisruptionsAllowed(), 0);
                if (needed > allowed) {
                    budgets.add(
                            new Budget(namespace + "/" + budget.getMetadata().getName(), allowed, needed));
                }
            }
        });
        return budgets;
    }
}
