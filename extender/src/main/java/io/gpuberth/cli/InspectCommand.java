package io.gpuberth.cli;

import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.inspect.NodeReports;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "inspect",
        description = "Show each device, the pods on it, and the largest request that still fits.",
        footer =
                "%nWith -n, only the nodes where that namespace holds devices, and only its pods. The bars count every pod.")
final class InspectCommand implements Runnable {
    @Parameters(paramLabel = "NODE", description = "Default: every node with devices.")
    private List<String> names = new ArrayList<>();

    @Mixin
    private final ReportFlags flags = new ReportFlags();

    @Override
    public void run() {
        String namespace = flags.namespaceOr("");
        try (ClusterSession session = flags.open()) {
            flags.print(
                    NodeReports.inspect(session.snapshot(pod -> {}), names, namespace),
                    namespace.isEmpty()
                            ? "No node has devices that Berth manages. berth doctor may say why."
                            : "No pod of the namespace " + namespace + " holds a device.",
                    NodeReportText::printInFull);
        }
    }
}
