package io.gpuberth.cli;

import static io.gpuberth.cli.PartitionTable.printLine;
import static io.gpuberth.cli.PartitionTable.printRows;
import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.RepartitionPlan.PlanAction;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Tenant;
import java.io.PrintWriter;
import java.util.List;

/** Plans in words, for {@code plan} and for the question that {@code apply} asks. */
final class PartitionPlanText {
    private PartitionPlanText() {}

    static void print(PrintWriter out, List<RepartitionPlan> plans, List<SystemWorkload> intolerant) {
        plans.forEach(plan -> print(out, plan));
        if (!intolerant.isEmpty()) {
            out.println("System workloads that lack the amd-dcm toleration (berth partition tolerations add):");
            intolerant.forEach(workload -> printLine(out, "  " + workload.ref()));
            out.println();
        }
    }

    private static void print(PrintWriter out, RepartitionPlan plan) {
        AmdNode node = plan.node().amd();
        Profile target = plan.goal().profile();
        String from = node.profileName().isEmpty() ? "no profile" : node.profileName();
        String to = target.name()
                + (target.defects().isEmpty()
                        ? " (" + PartitionTable.devices(target.layout(node.gpus()), node.model()) + ")"
                        : "");
        printLine(
                out,
                node.name() + ": "
                        + switch (plan.action()) {
                            case NOTHING ->
                                "nothing to do; it is at "
                                        + (node.profileName().isEmpty() ? "whole GPUs with no label" : to);
                            case UNLABEL -> "it is at " + to + "; only DCM's labels come off";
                            case RESUME ->
                                "resume the run to " + to + " at the step "
                                        + requireNonNull(node.run()).step().label();
                            case START ->
                                "from " + from + " (" + node.state().label() + ", advertising " + node.advertised()
                                        + ") to " + to;
                        });
        plan.blockers().forEach(blocker -> printLine(out, "  Blocked: " + blocker));
        if (!plan.leaving().isEmpty()) {
            out.println("  Pods that would be evicted:");
            printRows(
                    out,
                    "    ",
                    plan.leaving().stream()
                            .map(pod -> List.of(pod.key(), how(pod)))
                            .toList());
        } else if (plan.action() == PlanAction.START) {
            out.println("  No pods would be evicted.");
        }
        if (!plan.budgets().isEmpty()) {
            out.println("  Disruption budgets in the way:");
            plan.budgets()
                    .forEach(budget -> printLine(
                            out,
                            "    " + budget.key() + " allows " + budget.allowed() + " of the " + budget.needed()
                                    + " evictions needed"));
        }
        plan.cautions().forEach(caution -> printLine(out, "  Caution: " + caution));
        out.println();
    }

    private static String how(Tenant pod) {
        String gpu = pod.usesGpu() ? "holds a GPU" : "lacks the toleration";
        if (pod.mustRestart()) {
            return "restarts through the taint, as it must";
        }
        if (pod.fate() == Tenant.Fate.TAINTED_OFF) {
            return gpu + "; its DaemonSet brings it back";
        }
        return pod.kind() == Tenant.Kind.BARE ? gpu + "; no controller will bring it back" : gpu;
    }
}
