package io.gpuberth.cli;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.PartitionNotes;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Advertised;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.GpuModel;
import io.gpuberth.model.amd.Layout;
import io.gpuberth.model.amd.Partition;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.TextTable;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The text of {@code berth partition list}. */
final class PartitionTable {
    private static final int NAMES_SHOWN = 4;
    private static final int MAX_CHARS = 1_000;

    private PartitionTable() {}

    static void print(PrintWriter out, AmdNodeClient nodeClient, List<LiveAmdNode> nodes) {
        if (nodes.isEmpty()) {
            out.println("No nodes with AMD GPUs" + PartitionNodes.within(nodeClient) + ".");
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("NODE", "MODEL", "PROFILE", "STATE", "EXPECTED", "ADVERTISED", "EACH"));
        nodes.forEach(node -> rows.add(row(node)));
        printRows(out, "", rows);
        List<String> notes = nodes.stream()
                .flatMap(node -> PartitionNotes.all(node.facts(), node.amd(), nodeClient.profiles(node)).stream()
                        .map(note -> node.name() + ": " + note))
                .toList();
        if (!notes.isEmpty()) {
            out.println();
            notes.forEach(note -> printLine(out, note));
        }
        // Nodes to which the profiles mean the same share a table.
        Map<ProfileListing, List<String>> listings = new LinkedHashMap<>();
        nodes.stream()
                .filter(node -> node.amd().state() != State.UNSUPPORTED)
                .forEach(node -> listings.computeIfAbsent(listing(nodeClient, node), any -> new ArrayList<>())
                        .add(node.name()));
        listings.forEach((listing, names) -> {
            out.println();
            String more = names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "";
            printLine(
                    out,
                    "Profiles for " + names.stream().limit(NAMES_SHOWN).collect(Collectors.joining(", ")) + more + ": "
                            + listing.source());
            printRows(out, "  ", listing.rows());
        });
    }

    /** Such as {@code 64 x 24Gi (CPX_NPS4)}. */
    static String devices(Layout layout, AmdNode node) {
        GpuModel model = node.model();
        List<String> parts = new ArrayList<>();
        new TreeMap<>(layout.gpus())
                .forEach((mode, gpus) -> parts.add(
                        model == null
                                ? gpus + " GPUs in " + mode
                                : gpus * model.parts(mode.compute()) + " x "
                                        + PartitionNotes.size(
                                                node.partitionUnder(mode).memoryMib()) + " " + mode));
        if (layout.skipped() > 0) {
            parts.add(layout.skipped() + " skipped");
        }
        return String.join(" + ", parts);
    }

    private record ProfileListing(String source, List<List<String>> rows) {}

    private static ProfileListing listing(AmdNodeClient nodeClient, LiveAmdNode live) {
        Profiles profiles = nodeClient.profiles(live).orElse(null);
        if (profiles == null || !profiles.fault().isEmpty()) {
            return new ProfileListing(profiles == null ? nodeClient.whyNoProfiles(live) : profiles.fault(), List.of());
        }
        AmdNode node = live.amd();
        List<List<String>> rows = new ArrayList<>(List.of(List.of("PROFILE", "DEVICES", "FAULTS")));
        for (Profile profile : profiles.byName().values()) {
            boolean sound = profile.defects().isEmpty();
            rows.add(List.of(
                    profile.name(),
                    sound ? devices(profile.layout(node.gpus()), node) : "",
                    String.join("; ", ProfileChoice.faults(profile, node))));
        }
        return new ProfileListing("ConfigMap " + profiles.configMap().key(), rows);
    }

    private static List<String> row(LiveAmdNode live) {
        AmdNode node = live.amd();
        String product = live.facts().label(AmdKeys.PRODUCT);
        GpuModel model = node.model();
        boolean hamiFork = node.state() == State.UNSUPPORTED;
        Stream<Partition> partitions = node.usesMixedNaming()
                ? new TreeSet<>(node.advertised().named().keySet()).stream().map(node::partition)
                : Stream.of(node.plainPartition())
                        .filter(any -> !hamiFork && !node.advertised().isEmpty());
        return List.of(
                node.name(),
                model == null
                        ? (product.isEmpty() ? "unknown" : product)
                        : (node.gpus() > 0 && !hamiFork && !node.isSplitAssumed() ? node.gpus() + " x " : "")
                                + model.name(),
                node.profileName(),
                node.state().label(),
                node.expected().map(Advertised::toString).orElse(""),
                node.advertised().toString(),
                partitions
                        .filter(each -> each.memoryMib() > 0)
                        .map(each -> PartitionNotes.size(each.memoryMib()))
                        .collect(Collectors.joining(" + ")));
    }

    /** Names and faults come from the cluster, so each is cut to one line. */
    static void printLine(PrintWriter out, String text) {
        out.println(Text.line(text, MAX_CHARS));
    }

    static void printRows(PrintWriter out, String indent, List<List<String>> rows) {
        List<List<String>> cells = rows.stream()
                .map(row -> row.stream()
                        .map(cell -> cell.isEmpty() ? "-" : Text.line(cell, MAX_CHARS))
                        .toList())
                .toList();
        TextTable.plain(cells).lines(indent, false).forEach(out::println);
    }
}
