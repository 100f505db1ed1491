package io.gpuberth.cli;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.TargetProfiles;
import io.gpuberth.model.amd.Procedure;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "partition",
        description = "Show and change how AMD Instinct nodes are partitioned.",
        subcommands = {
            PartitionCommand.ListNodes.class,
            PartitionCommand.ShowPlan.class,
            PartitionCommand.Apply.class,
            PartitionCommand.Revert.class,
            PartitionTolerations.class
        })
final class PartitionCommand {
    private PartitionCommand() {}

    @Command(name = "list", description = "Show each AMD node's partitions, and the profiles on offer.")
    static final class ListNodes extends PartitionSubcommand {
        @Mixin
        private final PartitionNodes nodes = new PartitionNodes();

        @Override
        int run(AmdNodeClient nodeClient) {
            PartitionTable.print(out(), nodeClient, nodes.orAll(nodeClient));
            return CommandLine.ExitCode.OK;
        }
    }

    @Command(name = "plan", description = "Show what apply would evict, and what is in its way. Changes nothing.")
    static final class ShowPlan extends PartitionPlanning {
        @Option(
                names = {"-p", "--profile"},
                required = true,
                paramLabel = "PROFILE",
                description = "A profile in DCM's ConfigMap.")
        private String profile = "";

        @Override
        Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node) {
            return TargetProfiles.named(nodeClient, node, profile);
        }
    }

    @Command(
            name = "apply",
            description = "Drain nodes, have DCM repartition them, and check that their plugin agrees.",
            footer = "%nEach step is recorded on the node. If it is interrupted, run it again to resume.")
    static final class Apply extends PartitionChange {
        @Option(
                names = {"-p", "--profile"},
                required = true,
                paramLabel = "PROFILE",
                description = "A profile in DCM's ConfigMap.")
        private String profile = "";

        @Override
        Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node) {
            return TargetProfiles.named(nodeClient, node, profile);
        }
    }

    @Command(name = "revert", description = "Take nodes back to whole GPUs: apply, with the ConfigMap's SPX profile.")
    static final class Revert extends PartitionChange {
        @Option(names = "--remove-label", description = "Remove DCM's profile and state labels afterwards.")
        private boolean removeLabel;

        @Override
        Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node) {
            return TargetProfiles.whole(nodeClient, node, removeLabel);
        }
    }
}
