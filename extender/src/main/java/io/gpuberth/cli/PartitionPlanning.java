package io.gpuberth.cli;

import static io.gpuberth.cli.PartitionTable.printLine;
import static io.gpuberth.cli.PartitionTable.printRows;
import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.PlanAction;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Tenant;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows the plans that would take some nodes to a goal. That is all of {@code plan}, and the start of a change. */
abstract class PartitionPlanning extends PartitionSubcommand {
    @Mixin
    private final PartitionNodes nodes = new PartitionNodes();

    @Mixin
    private final PartitionTolerations.SystemNamespaces namespaces = new PartitionTolerations.SystemNamespaces();

    @Option(
            names = "--force",
            description = "Try a run that seems unable to succeed: DCM is not running, or would reject the profile.")
    private boolean force;

    @Option(names = "--take-over", description = "Replace another run that is under way on the node.")
    private boolean takeOver;

    abstract Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node);

    @Override
    int run(AmdNodeClient nodeClient) {
        showPlans(nodeClient);
        return CommandLine.ExitCode.OK;
    }

    /** Prints the plans, and fails if any is blocked, so that no node is changed. */
    List<RepartitionPlan> showPlans(AmdNodeClient nodeClient) {
        List<RepartitionPlan> plans = nodes.required(nodeClient).stream()
                .map(node -> RepartitionPlan.of(nodeClient, node, goal(nodeClient, node), overrides()))
                .toList();
        List<NodeFacts> tainted = plans.stream()
                .filter(plan -> plan.action() == PlanAction.START)
                .map(plan -> plan.node().facts())
                .toList();
        List<SystemWorkload> intolerant =
                nodeClient.workloads(tainted.isEmpty() ? List.of() : namespaces.all()).stream()
                        .filter(workload ->
                                workload.lacksToleration() && tainted.stream().anyMatch(workload::mayRunOn))
                        .toList();
        plans.forEach(plan -> print(out(), plan));
        if (!intolerant.isEmpty()) {
            out().println("System workloads that lack the amd-dcm toleration (berth partition tolerations add):");
            intolerant.forEach(workload -> printLine(out(), "  " + workload.ref()));
            out().println();
        }
        List<RepartitionPlan> blocked =
                plans.stream().filter(plan -> !plan.blockers().isEmpty()).toList();
        if (!blocked.isEmpty()) {
            throw new BadInput("nothing was changed. Blocked: "
                    + blocked.stream().map(plan -> plan.node().name()).collect(Collectors.joining(", ")));
        }
        return plans;
    }

    RepartitionPlan.Overrides overrides() {
        return new RepartitionPlan.Overrides(force, takeOver);
    }

    private static void print(PrintWriter out, RepartitionPlan plan) {
        AmdNode node = plan.node().amd();
        Profile target = plan.goal().profile();
        String from = node.profileName().isEmpty() ? "no profile" : node.profileName();
        String to = target.name()
                + (target.defects().isEmpty()
                        ? " (" + PartitionTable.devices(target.layout(node.gpus()), node) + ")"
                        : "");
        printLine(
                out,
                node.name() + ": "
                        + switch (plan.action()) {
                            case NOTHING ->
                                "nothing to do; it is " + (node.isSplitAssumed() ? "assumed to be at " : "at ")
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
