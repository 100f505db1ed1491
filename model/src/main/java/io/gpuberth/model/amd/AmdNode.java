package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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

    /** What DCM last said. It never names the profile that it speaks of. */
    public enum Verdict {
        NONE,
        IN_PROGRESS,
        SUCCESS,
        FAILURE
    }

    /** DCM's two labels. The profile is null when its name is empty or not in the ConfigMap. */
    public record Dcm(String profileName, @Nullable Profile profile, Verdict verdict) {}

    /**
     * The labeller's view, which is as old as its last start. A size of 0 is unknown.
     *
     * @param devicesByGib how many devices have each size, on a node where they differ
     */
    public record Labeller(@Nullable Mode mode, int partitionGib, Map<Integer, Integer> devicesByGib) {
        public Labeller(@Nullable Mode mode, int partitionGib) {
            this(mode, partitionGib, Map.of());
        }
    }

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
        int gpus = evidence()
                .likelyCompute()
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
        return evidence().partition(mode);
    }

    /** The devices under the one name of the {@code single} strategy. Their mode is never a guess. */
    public Partition plainPartition() {
        return modeOfProfile().map(this::partition).orElseGet(() -> evidence().plainPartition());
    }

    /** Whether nothing tells how its GPUs are split, so that their number, and perhaps their size, is assumed. */
    public boolean isSplitAssumed() {
        return model != null
                && advertised.plain() > 0
                && plainPartition().mode().isEmpty();
    }

    /** The devices after a repartition to this mode. GPUs that are labelled smaller than their model stay so. */
    public Partition partitionUnder(Mode mode) {
        PartitionEvidence evidence = evidence();
        Optional<Mode> named = advertised.named().keySet().stream().sorted().findFirst();
        long now = named.map(this::partition).orElseGet(this::plainPartition).memoryMib();
        long listedNow = named.or(this::modeOfProfile)
                .map(Mode::compute)
                .or(evidence::likelyCompute)
                .map(evidence::tableMib)
                .orElse(0L);
        long listed = evidence.tableMib(mode.compute());
        boolean smaller = now < listedNow && !PartitionEvidence.isNear(now, listedNow);
        return new Partition(mode.label(), smaller ? listed * now / listedNow : listed);
    }

    /** Why a sound profile would not work here, as far as Berth can tell. */
    public List<String> misfits(Profile target) {
        List<String> misfits =
                new ArrayList<>(target.misfits(model == null ? null : model.withModes(presentModes()), gpus()));
        String present = isSplitAssumed()
                ? evidence().likelyCompute().map(Mode.Compute::label).orElse("")
                : plainPartition().mode();
        Layout layout = target.layout(gpus());
        boolean alike = layout.onlyMode()
                .filter(mode -> layout.skipped() == 0 || mode.label().startsWith(present))
                .isPresent();
        if (advertised.plain() > 0 && !alike) {
            misfits.add("it leaves GPUs in different modes, which needs the device plugin's mixed naming");
        }
        return misfits;
    }

    /** A mode that the node is in is one that it has, whatever the table says. */
    private Set<Mode> presentModes() {
        Set<Mode> modes = new HashSet<>(advertised.named().keySet());
        Mode.named(plainPartition().mode()).ifPresent(modes::add);
        return modes;
    }

    /** A profile that DCM has applied outranks the labeller, which may not have restarted. One that is only asked for does not. */
    private Optional<Mode> modeOfProfile() {
        return layout().filter(layout -> layout.agreesWith(advertised, model))
                .flatMap(Layout::onlyMode)
                .filter(mode -> dcm.verdict() == Verdict.SUCCESS || !evidence().contradicts(mode));
    }

    private PartitionEvidence evidence() {
        return new PartitionEvidence(model, labeller, advertised);
    }
}
