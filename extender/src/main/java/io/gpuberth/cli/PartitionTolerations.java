package io.gpuberth.cli;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.SystemWorkload;
import io.gpuberth.kube.NodeFacts;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "tolerations",
        description = "Let the system Deployments and DaemonSets stay on a node while it is repartitioned.",
        subcommands = {PartitionTolerations.AddTolerations.class, PartitionTolerations.RemoveTolerations.class})
final class PartitionTolerations {
    private PartitionTolerations() {}

    static final class SystemNamespaces {
        @Option(
                names = {"-n", "--namespace"},
                split = ",",
                paramLabel = "NAME",
                description = "The namespaces of the system workloads. Default: kube-system.")
        private List<String> given = new ArrayList<>();

        List<String> all() {
            return given.isEmpty() ? List.of("kube-system") : given;
        }
    }

    @Command(
            name = "add",
            description = "Add the amd-dcm toleration, except to AMD's plugin and labeller. Their pods are rolled.")
    static final class AddTolerations extends TolerationCommand {
        @Override
        String edit(AmdNodeClient nodeClient, SystemWorkload workload, boolean dryRun) {
            if (!workload.lacksToleration()) {
                return workload.mustRestart() ? "left alone: the taint must restart it" : "tolerates it already";
            }
            if (!dryRun) {
                nodeClient.patch(workload, SystemWorkload::patchToAddToleration);
            }
            return dryRun ? "would be added" : "added";
        }

        @Override
        boolean changes(SystemWorkload workload) {
            return workload.lacksToleration();
        }
    }

    @Command(
            name = "remove",
            description = "Remove the tolerations that add put there, and no others. Their pods are rolled.")
    static final class RemoveTolerations extends TolerationCommand {
        @Override
        String edit(AmdNodeClient nodeClient, SystemWorkload workload, boolean dryRun) {
            if (!workload.hasBerthsToleration()) {
                return "has none of Berth's";
            }
            if (!dryRun) {
                nodeClient.patch(workload, SystemWorkload::patchToRemoveToleration);
            }
            return dryRun ? "would be removed" : "removed";
        }

        @Override
        boolean changes(SystemWorkload workload) {
            return workload.hasBerthsToleration();
        }
    }

    abstract static class TolerationCommand extends PartitionSubcommand {
        @Mixin
        private final SystemNamespaces namespaces = new SystemNamespaces();

        @Option(names = "--dry-run", description = "Only show what would change.")
        private boolean onlyShow;

        /** Returns what became of the workload. */
        abstract String edit(AmdNodeClient nodeClient, SystemWorkload workload, boolean dryRun);

        abstract boolean changes(SystemWorkload workload);

        @Override
        int run(AmdNodeClient nodeClient) {
            List<SystemWorkload> all = nodeClient.workloads(namespaces.all());
            if (all.isEmpty()) {
                out().println("No Deployments or DaemonSets in " + String.join(", ", namespaces.all()) + ".");
            }
            List<NodeFacts> outside = nodeClient.outsideNodes();
            for (SystemWorkload workload : all) {
                // The change restarts its pods wherever they are.
                String result = outside.stream()
                        .filter(node -> changes(workload) && workload.mayRunOn(node))
                        .findFirst()
                        .map(
                                node -> "left alone: it may have pods on " + node.name()
                                        + ", which is outside node-selector; to change it, give a --node-selector that matches that node too")
                        .orElseGet(() -> edit(nodeClient, workload, onlyShow));
                out().println(workload.ref() + ": " + result);
            }
            return CommandLine.ExitCode.OK;
        }
    }
}
