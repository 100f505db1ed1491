package io.gpuberth.cli;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.defrag.DefragReport;
import io.gpuberth.report.defrag.DrainPlan;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "drain",
        description = "Close devices of a node, and move their pods off.",
        footer = "%nIt exits with 3 when pods stay on the devices.")
final class DrainCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "NODE")
    private String nodeName = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "DEVICE",
            description = "An id as berth inspect shows it, or a card's index.")
    private List<String> devices = new ArrayList<>();

    @Option(names = "--undo", description = "Open the devices again. No pod moves back.")
    private boolean undo;

    @Option(names = "--dry-run", description = "Only show the plan.")
    private boolean dryRun;

    @Option(names = "--force", description = "Also evict the pods that cannot be moved. Disruption budgets still hold.")
    private boolean force;

    @Mixin
    private final Confirmation confirmation = new Confirmation();

    @Mixin
    private final ReportFlags flags = new ReportFlags();

    @Override
    public Integer call() {
        if (undo && (dryRun || force)) {
            throw new BadInput("--undo goes with neither --dry-run nor --force");
        }
        try (ClusterSession session = flags.open()) {
            if (dryRun || (!undo && !session.reader().isLive())) {
                return status(show(session));
            }
            MoveRunner runner = new MoveRunner(session, flags.dialogue());
            return undo ? reopen(session, runner) : drain(session, runner);
        }
    }

    private int drain(ClusterSession session, MoveRunner runner) {
        runner.awaitEarlierMoves();
        DrainPlan plan = show(session);
        String node = plan.node().name();
        List<PodFacts> forced = plan.moves().staying().stream()
                .filter(each -> force && each.reason() != StayReason.NOT_SELECTED)
                // The first that a budget holds up ends the run.
                .sorted(Comparator.comparing(each -> each.reason() == StayReason.DISRUPTION_BUDGET))
                .map(each -> each.pod().facts())
                .toList();
        if (!confirmation.isGiven(
                "Close " + Phrases.count(plan.devices().size(), "device") + " and evict "
                        + Phrases.count(plan.moves().moves().size() + forced.size(), "pod") + "?",
                flags.dialogue())) {
            return 1;
        }
        runner.patchNode(
                node,
                now -> cordon(
                        now,
                        Stream.concat(Text.list(now.annotation(Vendors.CORDON)).stream(), plan.devices().stream())));
        flags.dialogue()
                .println("Closed. To open again: berth drain --undo " + node + " "
                        + Text.line(String.join(" ", plan.devices()), 1_000));
        if (!runner.run(plan.moves(), RoomPlan.PlanCause.DRAIN, null)
                || (!forced.isEmpty() && !runner.evict(node, forced))) {
            return 1;
        }
        // A pod may have been bound to the devices between the plan and their closing.
        MovePlan left = plan(session).moves();
        List<String> names = Stream.concat(
                        left.moves().stream().map(MovePlan.PodMove::pod),
                        left.staying().stream().map(MovePlan.StayingPod::pod))
                .map(pod -> pod.facts().ref().key())
                .toList();
        flags.dialogue()
                .println(
                        names.isEmpty()
                                ? "No pod is left on the devices."
                                : "Still on the devices: " + Phrases.some(names, 5)
                                        + (force ? "." : ". --force evicts the pods that cannot be moved."));
        return names.isEmpty() ? 0 : ReportFlags.EXIT_NO;
    }

    /** A device may have been closed by its index, or be gone since. */
    private int reopen(ClusterSession session, MoveRunner runner) {
        NodeView node = session.snapshot(pod -> {}).node(nodeName);
        Function<String, Set<String>> ids = name -> DrainPlan.idsOf(name, node, session.vendors());
        BiPredicate<String, String> same =
                (entry, name) -> entry.equals(name) || !Collections.disjoint(ids.apply(entry), ids.apply(name));
        Set<String> closed = Text.list(node.facts().annotation(Vendors.CORDON));
        for (String name : devices) {
            if (ids.apply(name).isEmpty() && !closed.contains(name)) {
                throw new BadInput(node.facts().ref() + " has no device " + Text.quote(name));
            }
        }
        runner.patchNode(
                node.name(),
                now -> cordon(
                        now,
                        Text.list(now.annotation(Vendors.CORDON)).stream()
                                .filter(entry -> devices.stream().noneMatch(name -> same.test(entry, name)))));
        flags.dialogue().println("Open on " + node.name() + ": " + Text.line(String.join(", ", devices), 1_000));
        return 0;
    }

    private static MetadataPatch cordon(NodeFacts node, Stream<String> entries) {
        String list = entries.distinct().collect(Collectors.joining(","));
        return list.isEmpty()
                ? node.patch().remove(Set.of(Vendors.CORDON))
                : node.patch().annotate(Map.of(Vendors.CORDON, list));
    }

    private DrainPlan plan(ClusterSession session) {
        return DrainPlan.of(session, flags.namespaceOr(""), nodeName, devices);
    }

    private DrainPlan show(ClusterSession session) {
        DrainPlan plan = plan(session);
        flags.print(DefragReport.of(plan.moves(), plan.summary()), DefragCommand::print);
        return plan;
    }

    private static int status(DrainPlan plan) {
        return plan.moves().staying().isEmpty() ? 0 : ReportFlags.EXIT_NO;
    }
}
