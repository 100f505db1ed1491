package io.gpuberth.cli;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.RepartitionPlan.PlanAction;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.amd.Procedure;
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

    @Option(names = "--force", description = "Try a profile although its counts or modes do not seem to suit the node.")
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
        List<LiveAmdNode> tainted = plans.stream()
                .filter(plan -> plan.action() == PlanAction.START)
                .map(RepartitionPlan::node)
                .toList();
        List<SystemWorkload> intolerant =
                nodeClient.workloads(tainted.isEmpty() ? List.of() : namespaces.all()).stream()
                        .filter(workload ->
                                workload.lacksToleration() && tainted.stream().anyMatch(workload::mayRunOn))
                        .toList();
        PartitionPlanText.print(out(), plans, intolerant);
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
}
