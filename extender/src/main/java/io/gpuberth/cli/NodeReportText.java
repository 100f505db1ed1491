package io.gpuberth.cli;

import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.Style.BOLD;
import static io.gpuberth.report.StyledText.Style.FAINT;
import static io.gpuberth.report.StyledText.Style.GOOD;
import static io.gpuberth.report.StyledText.Style.WARN;
import static io.gpuberth.report.StyledText.plain;

import io.gpuberth.model.Plugin;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.inspect.DeviceAmount;
import io.gpuberth.report.inspect.NodeReport;
import io.gpuberth.report.inspect.NodeReport.DeviceReport;
import io.gpuberth.report.inspect.NodeReport.Health;
import io.gpuberth.report.inspect.NodeReport.PoolReport;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Each device of a node, with a usage bar and the pods on it. */
final class NodeReportText {
    private static final int BAR_WIDTH = 16;
    private static final int AMOUNT_WIDTH = 13;

    private NodeReportText() {}

    static void printBriefly(NodeReport node, Terminal out) {
        for (PoolReport pool : node.pools()) {
            out.line("  " + node.name() + "  " + title(pool));
            printDevices(pool, false, out);
        }
    }

    static void printInFull(List<NodeReport> nodes, Terminal out) {
        for (int i = 0; i < nodes.size(); i++) {
            NodeReport node = nodes.get(i);
            if (i > 0) {
                out.line("");
            }
            out.line(
                    BOLD.of(node.name()),
                    BAD.of(node.ready() ? "" : "  not Ready"),
                    WARN.of(node.cordoned() ? "  cordoned" : ""));
            NodeReport.Partitioning partition = node.partition();
            if (partition != null) {
                out.line(
                        plain("  partitions: "),
                        new StyledText(
                                partition.state() == NodeReport.PartitioningState.READY ? GOOD : WARN,
                                partition.state().label()),
                        plain((partition.profile().isEmpty() ? "" : ", profile " + partition.profile())
                                + (partition.step().isEmpty()
                                        ? ""
                                        : "; change to " + partition.target() + ": " + partition.step() + "  "
                                                + partition.note())));
            }
            for (PoolReport pool : node.pools()) {
                out.line("  " + title(pool));
                printDevices(pool, true, out);
                if (pool.closed().isEmpty()) {
                    String largest = pool.largest().text();
                    out.line(FAINT.of("    largest request that fits: "), plain(largest.isEmpty() ? "none" : largest));
                }
            }
            if (node.pools().isEmpty()) {
                out.line("  no devices that Berth manages");
            }
            node.reservations().forEach(reservation -> out.line("  " + reservation.message()));
            node.evictions().forEach(eviction -> out.line("  " + eviction.message()));
            // Every other trouble shows above, or is a fault.
            node.troubles().stream()
                    .filter(trouble -> trouble.code() == NodeReport.TroubleCode.OVERCOMMITTED
                            || trouble.code() == NodeReport.TroubleCode.OVERFILLED)
                    .forEach(trouble -> out.line(BAD.of("  trouble: "), plain(trouble.message())));
            node.faults().forEach(fault -> out.line(BAD.of("  fault: "), plain(fault)));
        }
    }

    private static String title(PoolReport pool) {
        String kinds = pool.devices().stream()
                .flatMap(device -> Stream.of(device.type(), device.mode()))
                .filter(word -> !word.isEmpty())
                .distinct()
                .collect(Collectors.joining(", "));
        return pool.resource() + (kinds.isEmpty() ? "" : "  (" + kinds + ")");
    }

    private static void printDevices(PoolReport pool, boolean full, Terminal out) {
        if (!pool.closed().isEmpty()) {
            out.line(WARN.of("    closed: "), plain(pool.closed()));
        }
        if (!pool.steered()) {
            printCount(pool, out);
            return;
        }
        boolean mixed = pool.devices().stream()
                        .map(device -> device.type() + device.mode())
                        .distinct()
                        .count()
                > 1;
        List<List<StyledText>> rows = new ArrayList<>();
        for (DeviceReport device : pool.devices()) {
            DeviceAmount capacity = device.capacity();
            DeviceAmount used = device.used();
            Integer slots = capacity.slots();
            boolean sized = capacity.memoryBytes() > 0;
            String inSlots = used.slots() + "/" + slots + " slots";
            String amount = sized ? gib(used.memoryBytes()) + "/" + gib(capacity.memoryBytes()) + " GiB" : inSlots;
            boolean healthy = device.health() == Health.HEALTHY && !device.overfilled();
            rows.add(List.of(
                    plain(device.id()),
                    bar(device.fill(), healthy),
                    plain(amount + " ".repeat(Math.max(0, AMOUNT_WIDTH - amount.length()))),
                    plain(
                            full && pool.shared() && capacity.cores() > 0
                                    ? used.cores() + "/" + capacity.cores() + " cores"
                                    : ""),
                    plain(full && sized && slots != null && slots > 1 ? inSlots : ""),
                    plain(full && mixed ? (device.type() + " " + device.mode()).strip() : ""),
                    BAD.of(device.overfilled() ? "OVERFILLED" : ""),
                    new StyledText(
                            healthy ? FAINT : BAD,
                            full || device.health() != Health.HEALTHY
                                    ? device.health().label()
                                    : ""),
                    plain(device.pods().stream()
                            .map(pod -> name(pod) + (full ? details(pod, pool) : ""))
                            .collect(Collectors.joining(", ")))));
        }
        out.table("    ", rows);
    }

    /** Where the kubelet picks the device, only the count is known. */
    private static void printCount(PoolReport pool, Terminal out) {
        List<DeviceReport> devices = pool.devices();
        if (devices.isEmpty()) {
            return;
        }
        long used = devices.stream().filter(device -> device.fill() > 0).count();
        long unhealthy = devices.stream()
                .filter(device -> device.health() != Health.HEALTHY)
                .count();
        long size = devices.get(0).capacity().memoryBytes();
        out.line(
                plain("    "),
                bar((double) used / devices.size(), true),
                plain("  " + used + "/" + devices.size() + (pool.replicas() ? " replicas" : " devices")
                        + (size > 0 ? " of " + gib(size) + " GiB" : "")
                        + (pool.replicatedCards() > 0 ? " on " + Phrases.count(pool.replicatedCards(), "card") : "")
                        + "  "),
                BAD.of(unhealthy > 0 ? unhealthy + " unhealthy  " : ""),
                plain(devices.stream()
                        .flatMap(device -> device.pods().stream())
                        .map(NodeReportText::name)
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining(", "))));
    }

    private static String name(NodeReport.PodOnDevice pod) {
        return pod.namespace() + "/" + pod.name();
    }

    private static String details(NodeReport.PodOnDevice pod, PoolReport pool) {
        String details = Stream.of(
                        pool.shared() ? gib(pod.holds().memoryBytes()) + " GiB" : "",
                        pod.state() == NodeReport.PodStage.RUNNING
                                ? ""
                                : pod.state().label())
                .filter(word -> !word.isEmpty())
                .collect(Collectors.joining(", "));
        return details.isEmpty() ? "" : " (" + details + ")";
    }

    private static StyledText bar(double share, boolean healthy) {
        int filled = (int) Math.min(BAR_WIDTH, Math.ceil(share * BAR_WIDTH));
        return new StyledText(
                !healthy ? BAD : share >= 1 ? WARN : GOOD,
                "[" + "#".repeat(filled) + ".".repeat(BAR_WIDTH - filled) + "]");
    }

    static String gib(long bytes) {
        return BigDecimal.valueOf(bytes)
                .divide(BigDecimal.valueOf(Plugin.GIB), 1, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }
}
