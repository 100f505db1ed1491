package io.gpuberth.cli;

import io.gpuberth.input.BadInput;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.inspect.Inspection;
import io.gpuberth.report.usage.NamespaceUsages;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "inspect",
        description =
                "Show totals by vendor, then each device, the pods on it, and the largest request that still fits.",
        footer =
                "%nWith -n, only the nodes where that namespace holds devices, and only its pods. The totals and bars count every pod.")
final class InspectCommand implements Runnable {
    @Parameters(paramLabel = "NODE", description = "Default: every node with devices.")
    private List<String> names = new ArrayList<>();

    @Option(
            names = "--by-namespace",
            description = "Instead, sum what each namespace holds, with its quotas and Pending pods.")
    private boolean byNamespace;

    @Mixin
    private final ReportFlags flags = new ReportFlags();

    @Override
    public void run() {
        String namespace = flags.namespaceOr("");
        if (byNamespace && !names.isEmpty()) {
            throw new BadInput(
                    "--by-namespace sums the whole cluster, so it takes no NODE; for one namespace, give -n");
        }
        try (ClusterSession session = flags.open()) {
            ClusterSnapshot snapshot = session.snapshot(pod -> {});
            if (byNamespace) {
                flags.print(
                        NamespaceUsages.of(snapshot.cache(), namespace),
                        namespace.isEmpty()
                                ? "No namespace has device pods or a quota on devices."
                                : "The namespace " + namespace + " has no device pods and no quota on devices.",
                        UsageText::printNamespaces);
            } else {
                printNodes(Inspection.of(snapshot, names, namespace), namespace);
            }
        }
    }

    private void printNodes(Inspection inspection, String namespace) {
        flags.print(
                inspection,
                inspection.items(),
                namespace.isEmpty()
                        ? "No node has devices that Berth manages. berth doctor may say why."
                        : "No pod of the namespace " + namespace + " holds a device.",
                (nodes, out) -> {
                    if (names.isEmpty() && !inspection.vendors().isEmpty()) {
                        UsageText.printVendors(inspection.vendors(), out);
                        out.line("");
                    }
                    NodeReportText.printInFull(nodes, out);
                });
    }
}
