package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.report.ItemList;
import io.gpuberth.report.inspect.NodeReport;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "inspect",
        description = "Show each device, the pods on it, and the largest request that still fits.",
        footer =
                "%nWith -n, only the nodes where that namespace holds devices, and only its pods. The bars count every pod.")
final class InspectCommand implements Runnable {
    @Parameters(paramLabel = "NODE", description = "Default: every node with devices.")
    private List<String> names = new ArrayList<>();

    @Mixin
    private final Reading reading = new Reading();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        CommandLine command = requireNonNull(spec).commandLine();
        String namespace = reading.namespaceOr("");
        try (Reading.Session session = reading.open(command.getErr())) {
            ClusterCache cache = session.snapshot(pod -> {}).cache();
            NodeReports reports = new NodeReports(cache);
            Stream<NodeView> nodes = names.isEmpty()
                    ? cache.views().stream()
                            .filter(reports::hasDevices)
                            .filter(node -> namespace.isEmpty() || NodeReports.hasDevicePodsOf(node, namespace))
                    : names.stream().map(name -> Reading.node(cache, name));
            List<NodeReport> found =
                    nodes.map(node -> reports.of(node, namespace)).toList();
            Terminal out = new Terminal(command);
            if (reading.json()) {
                out.json(ItemList.of(found));
            } else if (found.isEmpty()) {
                command.getErr()
                        .println(
                                namespace.isEmpty()
                                        ? "No node has devices that Berth manages. berth doctor may say why."
                                        : "No pod of the namespace " + namespace + " holds a device.");
            } else {
                DeviceTable.printInFull(found, out);
            }
        }
    }
}
