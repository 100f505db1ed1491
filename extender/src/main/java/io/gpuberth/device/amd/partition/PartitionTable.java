package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.model.amd.Advertised;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.GpuModel;
import io.gpuberth.model.amd.Layout;
import io.gpuberth.model.amd.Partition;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The text of {@code berth partition list}. */
public final class PartitionTable {
    private static final int NAMES_SHOWN = 4;

    private PartitionTable() {}

    public static void print(PrintWriter out, AmdNodeClient nodeClient, List<Machine> nodes) {
        if (nodes.isEmpty()) {
            out.println("No nodes with AMD GPUs.");
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("NODE", "MODEL", "PROFILE", "STATE", "EXPECTED", "ADVERTISED", "EACH"));
        nodes.forEach(node -> rows.add(row(node.amd())));
        Columns.print(out, "", rows);
        List<String> notes = nodes.stream()
                .flatMap(node -> notes(node, nodeClient.profiles(node)).stream().map(note -> node.name() + ": " + note))
                .toList();
        if (!notes.isEmpty()) {
            out.println();
            notes.forEach(note -> Columns.line(out, note));
        }
        // Nodes to which the profiles mean the same share a table.
        Map<Offer, List<String>> offers = new LinkedHashMap<>();
        nodes.stream()
                .filter(node -> node.amd().state() != State.UNSUPPORTED)
                .forEach(node -> offers.computeIfAbsent(offer(nodeClient, node), any -> new ArrayList<>())
                        .add(node.name()));
        offers.forEach((offer, names) -> {
            out.println();
            String more = names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "";
            Columns.line(
                    out,
                    "Profiles for " + names.stream().limit(NAMES_SHOWN).collect(Collectors.joining(", ")) + more + ": "
                            + offer.source());
            Columns.print(out, "  ", offer.rows());
        });
    }

    /** Such as {@code 64 x 24Gi (CPX_NPS4)}. */
    static String devices(Layout layout, @Nullable GpuModel model) {
        List<String> parts = new ArrayList<>();
        new TreeMap<>(layout.gpus())
                .forEach((mode, gpus) -> parts.add(
                        model == null
                                ? gpus + " GPUs in " + mode
                                : gpus * model.parts(mode.compute()) + " x " + size(model.partitionMib(mode.compute()))
                                        + " " + mode));
        if (layout.skipped() > 0) {
            parts.add(layout.skipped() + " skipped");
        }
        return String.join(" + ", parts);
    }

    private record Offer(String source, List<List<String>> rows) {}

    private static Offer offer(AmdNodeClient nodeClient, Machine machine) {
        Profiles profiles = nodeClient.profiles(machine).orElse(null);
        if (profiles == null || !profiles.fault().isEmpty()) {
            return new Offer(profiles == null ? nodeClient.whyNoProfiles(machine) : profiles.fault(), List.of());
        }
        AmdNode node = machine.amd();
        List<List<String>> rows = new ArrayList<>(List.of(List.of("PROFILE", "DEVICES", "FAULTS")));
        for (Profile profile : profiles.byName().values()) {
            boolean sound = profile.defects().isEmpty();
            rows.add(List.of(
                    profile.name(),
                    sound ? devices(profile.layout(node.gpus()), node.model()) : "",
                    String.join("; ", sound ? node.misfits(profile) : profile.defects())));
        }
        return new Offer("ConfigMap " + profiles.configMap().key(), rows);
    }

    private static List<String> row(AmdNode node) {
        GpuModel model = node.model();
        boolean slots = node.state() == State.UNSUPPORTED;
        Stream<Partition> partitions = node.usesMixedNaming()
                ? new TreeSet<>(node.advertised().named().keySet()).stream().map(node::partition)
                : Stream.of(node.plainPartition())
                        .filter(any -> !slots && !node.advertised().isEmpty());
        return List.of(
                node.name(),
                model == null ? "unknown" : (node.gpus() > 0 && !slots ? node.gpus() + " x " : "") + model.name(),
                node.profileName(),
                node.state().label(),
                node.expected().map(Advertised::toString).orElse(""),
                node.advertised().toString(),
                partitions
                        .filter(each -> each.memoryMib() > 0)
                        .map(each -> size(each.memoryMib()))
                        .collect(Collectors.joining(" + ")));
    }

    private static List<String> notes(Machine machine, Optional<Profiles> profiles) {
        AmdNode node = machine.amd();
        Run run = node.run();
        List<String> notes = new ArrayList<>();
        if (run != null && run.step().isActive()) {
            notes.add("repartitioning " + Narration.beginning(run) + "; "
                    + run.step().label() + " since " + run.since());
        } else if (run != null
                && run.step() != Run.Step.DONE
                && (run.step() == Run.Step.ABANDONED || node.state() != State.READY)) {
            notes.add(
                    "at " + run.since() + ", the run to " + run.profile() + " ended as " + Narration.ending(run, node));
        } else {
            switch (node.state()) {
                case READY -> {}
                case REPARTITIONING ->
                    notes.add(node.tainted() ? "it has an amd-dcm taint that Berth did not set" : "DCM is at work");
                case FAILED -> notes.add("DCM reports a failure; its reason is in the Events of DCM's pod");
                case MISMATCH -> notes.add("the device plugin does not advertise what the profile implies; restart it");
                case UNREADABLE -> notes.add("its annotation " + AmdKeys.RUN + " is damaged or from a later release");
                case UNSUPPORTED ->
                    notes.add("it runs HAMi's fork of the device plugin, which Berth does not schedule");
            }
        }
        if (!node.profileName().isEmpty() && node.dcm().profile() == null && profiles.isPresent()) {
            notes.add("its profile is not in the ConfigMap, so its devices cannot be checked");
        }
        if (Allowance.isOptedIn(machine.facts())) {
            Allowance allowance = Allowance.of(machine.facts(), node, profiles);
            if (!allowance.profiles().isEmpty()) {
                notes.add("may be repartitioned on demand to "
                        + allowance.profiles().stream().map(Profile::name).collect(Collectors.joining(", ")));
            }
            notes.addAll(allowance.faults());
        }
        return notes;
    }

    private static String size(long mib) {
        return mib % 1024 == 0 ? mib / 1024 + "Gi" : mib + "Mi";
    }
}
