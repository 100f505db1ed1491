package io.gpuberth.cli;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.defrag.DefragQuery;
import io.gpuberth.report.defrag.DefragReport;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "defrag",
        description = "Plan moves of pods that leave the most GPUs on idle nodes, or that let a waiting pod in.",
        footer = {
            "%nOnly the pods of one namespace move, unless -A is given.",
            "With --for, it exits with 3 when it finds no way to let the pod in."
        })
final class DefragCommand implements Callable<Integer> {
    private static final int NAMES_SHOWN = 5;

    @Option(
            names = "--for",
            paramLabel = "POD",
            description = "Plan the fewest moves that let this pod in: NAME, pod/NAME or NAMESPACE/NAME.")
    private @Nullable String podName;

    @Option(names = "--max-moves", paramLabel = "COUNT", description = "The most pods to move. Default: no limit.")
    private int maxMoves = Integer.MAX_VALUE;

    @Option(names = "--apply", description = "Make the moves, after asking. Without it nothing is changed.")
    private boolean apply;

    @Mixin
    private final Confirmation confirmation = new Confirmation();

    @Mixin
    private final ReportFlags flags = new ReportFlags();

    @Override
    public Integer call() {
        if (maxMoves < 0) {
            throw new BadInput("--max-moves: " + maxMoves + " is not 0 or more");
        }
        try (ClusterSession session = flags.open()) {
            MoveRunner runner = apply ? new MoveRunner(session, flags.dialogue()) : null;
            if (runner != null) {
                runner.awaitEarlierMoves();
            }
            DefragQuery.DefragAnswer answer =
                    query(session.reader().namespace()).answer(session);
            flags.print(DefragReport.of(answer.plan(), answer.summary()), DefragCommand::print);
            if (runner == null || answer.plan().moves().isEmpty()) {
                return answer.failed() ? ReportFlags.EXIT_NO : 0;
            }
            if (!confirmation.isGiven(
                    "Evict " + Phrases.count(answer.plan().moves().size(), "pod") + "?", flags.dialogue())) {
                return 1;
            }
            return runner.run(answer.plan(), RoomPlan.PlanCause.DEFRAG, answer.waiting()) ? 0 : 1;
        }
    }

    private DefragQuery query(String contextNamespace) {
        String namespace = flags.namespaceOr(contextNamespace);
        if (podName == null) {
            return new DefragQuery(namespace, null, maxMoves);
        }
        ObjectRef pod = ObjectRef.podArgument(podName, namespace)
                .orElseThrow(
                        () -> new BadInput("--for: " + Text.quote(String.valueOf(podName)) + " is not a pod's name"));
        return new DefragQuery(flags.namespaceOr(pod.namespace()), pod, maxMoves);
    }

    static void print(DefragReport report, Terminal terminal) {
        terminal.line(StyledText.Style.BOLD.of(report.summary()));
        if (!report.items().isEmpty()) {
            List<List<StyledText>> rows = new ArrayList<>();
            rows.add(Stream.of("POD", "FROM", "TO", "DEVICES")
                    .map(StyledText.Style.FAINT::of)
                    .toList());
            for (DefragReport.MoveItem move : report.items()) {
                String devices = move.devices().isEmpty() ? "(the kubelet picks)" : String.join(", ", move.devices());
                rows.add(Stream.of(move.namespace() + "/" + move.name(), move.from(), move.to(), devices)
                        .map(StyledText::plain)
                        .toList());
            }
            terminal.line("");
            terminal.table("", rows);
        }
        if (!report.staying().isEmpty()) {
            Map<String, List<String>> byReason = new LinkedHashMap<>();
            report.staying()
                    .forEach(pod -> byReason.computeIfAbsent(pod.message(), message -> new ArrayList<>())
                            .add(pod.namespace() + "/" + pod.name()));
            terminal.line("");
            terminal.line(Phrases.count(report.staying().size(), "pod") + " may not move:");
            byReason.forEach((message, pods) -> terminal.line("  " + Phrases.some(pods, NAMES_SHOWN) + ": " + message));
        }
    }
}
