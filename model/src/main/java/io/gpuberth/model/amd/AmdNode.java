package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a Node object shows of its AMD GPUs: their model, what the Device Config Manager (DCM), the node labeller and
 * the device plugin each say, and the last repartition. Its {@link State} follows from these.
 *
 * @param tainted it has DCM's taint, whoever set it
 * @param obstacle a state that overrides all the rest, such as {@link State#UNREADABLE}, or null
 */
public record AmdNode(
        String name,
        @Nullable GpuModel model,
        Dcm dcm,
        Labeller labeller,
        Advertised advertised,
        boolean tainted,
        @Nullable Run run,
        @Nullable State obstacle) {

    /** Instinct platforms hold no more, which tells a count of partitions from a count of GPUs. */
    private static final int MOST_GPUS = 8;

    /** What DCM last said. It never names the profile that it speaks of. */
    public enum Verdict {
        NONE,
        IN_PROGRESS,
        SUCCESS,
        FAILURE
    }

    /** DCM's two labels. The profile is null when its name is empty or not in the ConfigMap. */
    public record Dcm(String profileName, @Nullable Profile profile, Verdict verdict) {}

    /** The labeller's view, which is as old as its last start. A size of 0 is unknown. */
    public record Labeller(@Nullable Mode mode, int partitionGib) {}

    public String profileName() {
        return dcm.profileName();
    }

    public State state() {
        if (obstacle != null) {
            return obstacle;
        }
        if (run != null && run.step() == Run.Step.FAILED) {
            return State.FAILED;
        }
        boolean asked = !profileName().isEmpty();
        if (tainted || (run != null && run.step().isActive()) || (asked && dcm.verdict() == Verdict.IN_PROGRESS)) {
            return State.REPARTITIONING;
        }
        if (asked && dcm.verdict() == Verdict.FAILURE) {
            return State.FAILED;
        }
        return layout().map(layout -> layout.agreesWith(advertised, model)).orElse(true) ? State.READY : State.MISMATCH;
    }

    /** What the node's own profile implies. */
    public Optional<Layout> layout() {
        return Optional.ofNullable(dcm.profile())
                .filter(profile -> profile.defects().isEmpty())
                .map(profile -> profile.layout(gpus()));
    }

    /** What its plugin should advertise, under the naming that it uses. */
    public Optional<Advertised> expected() {
        GpuModel known = model;
        return known == null
                ? Optional.empty()
                : layout().map(layout -> layout.expected(
                        known, usesMixedNaming() || layout.onlyMode().isEmpty()));
    }

    /** The number of physical GPUs, which nothing publishes; 0 when it cannot be told. */
    public int gpus() {
        Profile profile = dcm.profile();
        if (profile != null && profile.statedGpus() > 0 && dcm.verdict() == Verdict.SUCCESS) {
            return profile.statedGpus();
        }
        if (run != null
                && run.gpus() > 0
                && (advertised.isEmpty() || run.profile().equals(profileName()))) {
            return run.gpus();
        }
        if (model == null) {
            return 0;
        }
        int gpus = observedCompute(model)
                .map(compute -> Layout.gpusBehind(advertised.plain(), model.parts(compute)))
                .orElse(0);
        for (Map.Entry<Mode, Integer> named : advertised.named().entrySet()) {
            gpus += Layout.gpusBehind(
                    named.getValue(), model.parts(named.getKey().compute()));
        }
        return gpus;
    }

    public boolean usesMixedNaming() {
        return !advertised.named().isEmpty();
    }

    /** The devices under a name of the {@code mixed} strategy. */
    public Partition partition(Mode mode) {
        long labelled = advertised.named().size() > 1 ? 0 : labeller.partitionGib() * 1024L;
        return new Partition(mode.label(), model == null ? labelled : model.partitionMib(mode.compute()));
    }

    /** The devices under the one name of the {@code single} strategy. A profile that holds outranks the labeller. */
    public Partition plainPartition() {
        Optional<Mode> ofProfile =
                layout().filter(layout -> layout.agreesWith(advertised, model)).flatMap(Layout::onlyMode);
        if (ofProfile.isPresent()) {
            return partition(ofProfile.get());
        }
        Mode labelled = labeller.mode();
        Mode.Compute compute = model == null ? null : observedCompute(model).orElse(null);
        if (model == null || compute == null) {
            return new Partition(labelled == null ? "" : labelled.label(), labeller.partitionGib() * 1024L);
        }
        List<Mode> possible = labelled != null && labelled.compute() == compute
                ? List.of(labelled)
                : model.modes().stream()
                        .filter(mode -> mode.compute() == compute)
                        .toList();
        return new Partition(
                possible.size() == 1 ? possible.get(0).label() : compute.label(), model.partitionMib(compute));
    }

    /** Why a sound profile would not work here, as far as Berth can tell. */
    public List<String> misfits(Profile target) {
        List<String> misfits = new ArrayList<>(target.misfits(model, gpus()));
        Layout layout = target.layout(gpus());
        boolean alike = layout.onlyMode()
                .filter(mode -> layout.skipped() == 0
                        || mode.label().startsWith(plainPartition().mode()))
                .isPresent();
        if (advertised.plain() > 0 && !alike) {
            misfits.add("it leaves GPUs in different modes, which needs the device plugin's mixed naming");
        }
        return misfits;
    }

    /** By the labeller if that gives a possible number of GPUs, else the coarsest split that does. */
    private Optional<Mode.Compute> observedCompute(GpuModel known) {
        Mode labelled = labeller.mode();
        List<Mode.Compute> possible = Arrays.stream(Mode.Compute.values())
                .filter(compute -> advertised.plain() <= MOST_GPUS * known.parts(compute))
                .toList();
        return possible.stream()
                .filter(compute -> labelled == null
                        ? Math.abs(known.partitionMib(compute) - labeller.partitionGib() * 1024L) * 10
                                < known.partitionMib(compute)
                        : labelled.compute() == compute)
                .findFirst()
                .or(() -> possible.stream().findFirst());
    }
}
