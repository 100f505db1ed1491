package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** What {@code berth partition list} and {@code berth doctor} both say of a node. */
public final class PartitionNotes {
    private PartitionNotes() {}

    public static List<String> all(NodeFacts facts, AmdNode node, Optional<Profiles> profiles) {
        List<String> notes = new ArrayList<>();
        ofState(node).ifPresent(notes::add);
        ofUnknownMode(node).ifPresent(notes::add);
        if (!node.profileName().isEmpty() && node.dcm().profile() == null && profiles.isPresent()) {
            notes.add("its profile is not in the ConfigMap, so its devices cannot be checked");
        }
        if (AllowedProfiles.isOptedIn(facts)) {
            AllowedProfiles allowed = AllowedProfiles.of(facts, node, profiles);
            if (!allowed.profiles().isEmpty()) {
                notes.add("may be repartitioned on demand to "
                        + allowed.profiles().stream().map(Profile::name).collect(Collectors.joining(", ")));
            }
            notes.addAll(allowed.faults());
        }
        return notes;
    }

    public static Optional<String> ofState(AmdNode node) {
        Run run = node.run();
        if (run != null && run.step().isActive()) {
            return Optional.of("repartitioning " + RunMessages.beginning(run) + "; "
                    + run.step().label() + " since " + run.since());
        }
        if (run != null
                && run.step() != Run.Step.DONE
                && (run.step() == Run.Step.ABANDONED || node.state() != State.READY)) {
            return Optional.of("at " + run.since() + ", the run to " + run.profile() + " ended as "
                    + RunMessages.ending(run, node));
        }
        return Optional.ofNullable(
                switch (node.state()) {
                    case READY -> null;
                    case REPARTITIONING ->
                        node.tainted() ? "it has an amd-dcm taint that Berth did not set" : "DCM is at work";
                    case FAILED -> "DCM reports a failure; its reason is in the Events of DCM's pod";
                    case MISMATCH -> "the device plugin does not advertise what the profile implies; restart it";
                    case UNREADABLE -> "its annotation " + AmdKeys.RUN + " is damaged or from a later release";
                    case UNSUPPORTED -> "it runs HAMi's fork of the device plugin, which Berth does not schedule";
                });
    }

    public static String size(long mib) {
        return mib % 1024 == 0 ? mib / 1024 + "Gi" : mib + "Mi";
    }

    private static Optional<String> ofUnknownMode(AmdNode node) {
        return node.state() == State.READY && node.isSplitAssumed()
                ? Optional.of("its mode is unknown, so pods that name one are refused; assuming " + node.gpus()
                        + " GPUs with devices of " + size(node.plainPartition().memoryMib())
                        + ". Run AMD's labeller with -vram and -compute-memory-partition")
                : Optional.empty();
    }
}
