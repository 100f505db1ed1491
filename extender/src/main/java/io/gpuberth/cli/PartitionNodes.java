package io.gpuberth.cli;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.LabelSelector;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Which nodes a {@code partition} command is about. Use it as a mixin. */
final class PartitionNodes {
    @Parameters(paramLabel = "NODE", arity = "0..*", description = "Nodes by name.")
    private List<String> names = new ArrayList<>();

    @Option(
            names = {"-l", "--selector"},
            paramLabel = "SELECTOR",
            description = "Or the AMD nodes that match this label selector.")
    private String selector = "";

    List<LiveAmdNode> orAll(AmdNodeClient nodeClient) {
        if (!names.isEmpty() && !selector.isBlank()) {
            throw new BadInput("give nodes by name or by --selector, not both");
        }
        try {
            return names.isEmpty()
                    ? nodeClient.nodes(selector)
                    : names.stream().distinct().map(nodeClient::node).toList();
        } catch (ApiException e) {
            throw e.status() == 400 ? new BadInput("--selector: " + e.getMessage()) : e;
        }
    }

    /** An empty selector, as from an unset variable, must not mean the whole cluster. */
    List<LiveAmdNode> required(AmdNodeClient nodeClient) {
        if (names.isEmpty() && selector.isBlank()) {
            throw new BadInput("name at least one node, or give --selector");
        }
        List<LiveAmdNode> nodes = orAll(nodeClient);
        if (nodes.isEmpty()) {
            throw new BadInput("no AMD node" + within(nodeClient) + " matches the selector " + Text.quote(selector));
        }
        return nodes;
    }

    /** Words to follow "node" where only some are looked at. */
    static String within(AmdNodeClient nodeClient) {
        LabelSelector scope = nodeClient.nodeSelector();
        return scope.selectsEverything() ? "" : " within node-selector " + Text.quote(scope.text());
    }
}
