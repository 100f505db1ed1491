package io.gpuberth.cli;

import io.gpuberth.input.BadInput;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.explain.ExplainQuery;
import io.gpuberth.report.explain.Explanation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        description = "Say why a pod is Pending, or whether a manifest would fit, and what would make it fit.",
        footer = {
            "%nWith neither POD nor -f, it lists the namespace's Pending device pods.",
            "It exits with 3 unless the pod, or every replica in the file together, is known to fit."
        })
final class ExplainCommand implements Callable<Integer> {
    /** The order that programs get. People read a file's pods in the order in which they were placed. */
    private static final Comparator<Explanation> BY_KEY =
            Comparator.comparing(each -> each.namespace() + "/" + each.name());

    @Parameters(arity = "0..1", paramLabel = "POD", description = "NAME, pod/NAME or NAMESPACE/NAME.")
    private String podName = "";

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "Pods or workloads that need not exist yet; - for standard input.")
    private @Nullable Path file;

    @Option(names = "--node", paramLabel = "NODE", description = "Try only this node.")
    private String nodeName = "";

    @Option(
            names = "--nearest",
            paramLabel = "COUNT",
            description = "How many nodes to show device by device. Default: ${DEFAULT-VALUE}.")
    private int nearest = 3;

    @Mixin
    private final ReportFlags flags = new ReportFlags();

    @Override
    public Integer call() throws IOException {
        if (file != null && !podName.isEmpty()) {
            throw new BadInput("give a pod's name or -f FILE, not both");
        }
        if (nearest < 0) {
            throw new BadInput("--nearest: " + nearest + " is not 0 or more");
        }
        try (ClusterSession session = flags.open()) {
            String namespace = flags.namespaceOr(session.reader().namespace());
            ExplainQuery query = new ExplainQuery(namespace, podName, file, nodeName, nearest);
            List<Explanation> explanations = query.answer(session, flags.isText());
            flags.print(
                    flags.isText()
                            ? explanations
                            : explanations.stream().sorted(BY_KEY).toList(),
                    "No device pod is waiting for a node"
                            + (namespace.isEmpty() ? "." : " in the namespace " + namespace + ". Try -A for all."),
                    query.isListing() ? ExplanationText::printList : ExplanationText::print);
            return query.isListing()
                            || explanations.stream()
                                    .allMatch(each -> each.verdict().isGood())
                    ? 0
                    : ReportFlags.EXIT_NO;
        }
    }
}
