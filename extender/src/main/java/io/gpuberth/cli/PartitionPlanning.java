package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.RepartitionPlan.PlanAction;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.amd.Procedure;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What {@code plan}, {@code apply} and {@code revert} share. Use it as a mixin. */
final class PartitionPlanning {
    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    @Mixin
    private final PartitionNodes nodes = new PartitionNodes();

    @Mixin
    private final PartitionTolerations.SystemNamespaces namespaces = new PartitionTolerations.SystemNamespaces();

    @Option(names = "--force", description = "Try a profile although its counts or modes do not seem to suit the node.")
    private boolean force;

    @Option(names = "--take-over", description = "Replace another run that is under way on the node.")
    private boolean takeOver;

    /** Prints the plans, and fails if any is blocked, so that no node is changed. */
    List<RepartitionPlan> show(AmdNodeClient nodeClient, Function<LiveAmdNode, Procedure.Goal> goal) {
        List<RepartitionPlan> plans = nodes.required(nodeClient).stream()
                .map(node -> RepartitionPlan.of(nodeClient, node, goal.apply(node), overrides()))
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

    PrintWriter out() {
        return requireNonNull(spec).commandLine().getOut();
    }

    PrintWriter err() {
        return requireNonNull(spec).commandLine().getErr();
    }
}
