package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A named entry in the ConfigMap of AMD's Device Config Manager (DCM), which says how many of a node's GPUs to put in
 * which {@link Mode}.
 *
 * @param skipped the indexes of the GPUs to leave as they are
 * @param unreadable the errors met in reading it; if there are any, the entries are incomplete
 */
public record Profile(String name, List<Entry> entries, List<Integer> skipped, List<String> unreadable) {
    /** A count of 0 takes the GPUs that the other entries leave. */
    public record Entry(Mode mode, int gpus) {}

    /** The number of GPUs that it is written for; 0 when it fits any. */
    public int statedGpus() {
        return takesRest() || !defects().isEmpty() ? 0 : counted();
    }

    /** Whether it leaves every GPU whole. */
    public boolean isWhole() {
        return skipped.isEmpty()
                && entries.stream().allMatch(each -> each.mode().compute() == Mode.Compute.SPX);
    }

    public Layout layout(int nodeGpus) {
        Map<Mode, Integer> gpus = new HashMap<>();
        // DCM 1.3 takes a count of 0 for none.
        boolean restIsEmpty = nodeGpus == counted() && nodeGpus > skipped.size();
        for (Entry entry : entries) {
            if (entry.gpus() > 0 || !restIsEmpty) {
                gpus.merge(
                        entry.mode(),
                        entry.gpus() > 0 ? entry.gpus() : Math.max(1, nodeGpus - counted()),
                        Integer::sum);
            }
        }
        return new Layout(Map.copyOf(gpus), skipped.size());
    }

    /** Why DCM would reject it on any node. */
    public List<String> defects() {
        List<String> defects = new ArrayList<>(unreadable);
        if (entries.isEmpty() && unreadable.isEmpty()) {
            defects.add("it has no entries");
        }
        if (entries.stream().map(each -> each.mode().memory()).distinct().count() > 1) {
            defects.add("it mixes memory modes, and a node has only one");
        }
        if (entries.stream().filter(each -> each.gpus() == 0).count() > 1) {
            defects.add("more than one entry omits numGPUsAssigned");
        }
        if (Set.copyOf(skipped).size() < skipped.size()) {
            defects.add("it skips a GPU twice");
        }
        if (defects.isEmpty() && !takesRest() && skipped.stream().anyMatch(id -> id >= counted())) {
            defects.add(
                    "it skips GPU " + Collections.max(skipped) + ", but its counts add up to " + counted() + " GPUs");
        }
        return defects;
    }

    /** Why it does not suit a node of this model with this many GPUs, where 0 is unknown. */
    public List<String> misfits(@Nullable GpuModel model, int nodeGpus) {
        List<String> misfits = new ArrayList<>();
        if (nodeGpus > 0 && (takesRest() ? counted() >= nodeGpus : counted() != nodeGpus)) {
            misfits.add("its counts do not add up: " + (counted() - skipped.size()) + " assigned and " + skipped.size()
                    + " skipped" + (takesRest() ? " leave no rest" : "") + " on a node of " + nodeGpus + " GPUs");
        } else if (nodeGpus > 0 && skipped.stream().anyMatch(id -> id >= nodeGpus)) {
            misfits.add("it skips GPU " + Collections.max(skipped) + " on a node of " + nodeGpus + " GPUs");
        }
        if (entries.stream().anyMatch(each -> each.mode().compute() == Mode.Compute.TPX)) {
            misfits.add("DCM rejects TPX, and sets only SPX, DPX, QPX and CPX");
        } else if (model != null) {
            entries.stream()
                    .map(Entry::mode)
                    .distinct()
                    .filter(mode -> !model.modes().contains(mode))
                    .forEach(mode -> misfits.add("the " + model.name() + " lacks " + mode));
        }
        return misfits;
    }

    boolean takesRest() {
        return entries.stream().anyMatch(each -> each.gpus() == 0);
    }

    private int counted() {
        return entries.stream().mapToInt(Entry::gpus).sum() + skipped.size();
    }
}
