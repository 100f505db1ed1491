package io.gpuberth.model.amd;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The result of applying a {@link Profile} to one node, such as "8 GPUs in CPX_NPS4". It tells what the device plugin
 * should then advertise.
 *
 * @param gpus how many are put in each mode
 * @param skipped how many keep whatever mode they had
 */
public record Layout(Map<Mode, Integer> gpus, int skipped) {
    private static final int MAY_BE_MISSING = 2;
    private static final List<Integer> KNOWN_CPX_PARTS = List.of(4, 6, 8);

    /** The one mode of all GPUs that are not skipped, if there is one. */
    public Optional<Mode> onlyMode() {
        return gpus.size() == 1 ? gpus.keySet().stream().findFirst() : Optional.empty();
    }

    /** What a plugin with that naming would advertise. Under {@code mixed}, skipped GPUs are left out. */
    public Advertised expected(GpuModel model, boolean mixedNaming) {
        return expected(model.cpxParts(), mixedNaming);
    }

    public boolean agreesWith(Advertised advertised, @Nullable GpuModel model) {
        return (model == null ? KNOWN_CPX_PARTS : List.of(model.cpxParts()))
                .stream().anyMatch(cpxParts -> agreesWith(advertised, cpxParts));
    }

    private Advertised expected(int cpxParts, boolean mixedNaming) {
        if (!mixedNaming) {
            // The plugin runs only if all GPUs are alike, so the skipped ones are in the same mode.
            return onlyMode()
                    .map(mode -> Advertised.plain((gpus.getOrDefault(mode, 0) + skipped)
                            * mode.compute().parts(cpxParts)))
                    .orElse(Advertised.NOTHING);
        }
        Map<Mode, Integer> named = new HashMap<>();
        gpus.forEach((mode, count) -> named.put(mode, count * mode.compute().parts(cpxParts)));
        return new Advertised(0, Map.copyOf(named));
    }

    private boolean agreesWith(Advertised advertised, int cpxParts) {
        if (advertised.named().isEmpty()) {
            int expected = expected(cpxParts, false).plain();
            return advertised.plain() <= expected && nearly(advertised.plain(), expected);
        }
        Map<Mode, Integer> expected = expected(cpxParts, true).named();
        int unexplainedGpus = 0;
        for (Mode mode : Mode.all()) {
            int found = advertised.named().getOrDefault(mode, 0);
            int wanted = expected.getOrDefault(mode, 0);
            if (wanted > 0 && !nearly(found, wanted)) {
                return false;
            }
            unexplainedGpus +=
                    gpusBehind(Math.max(0, found - wanted), mode.compute().parts(cpxParts));
        }
        return advertised.plain() == 0 && unexplainedGpus <= skipped;
    }

    /** On a small node, two partitions fewer would be the count of another mode, so a quarter is the limit too. */
    private static boolean nearly(int found, int expected) {
        return found > 0 && found >= expected - MAY_BE_MISSING && found * 4 >= expected * 3;
    }

    static int gpusBehind(int partitions, int partsPerGpu) {
        return (partitions + partsPerGpu - 1) / partsPerGpu;
    }
}
