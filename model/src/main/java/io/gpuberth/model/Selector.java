package io.gpuberth.model;

import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which devices a pod accepts, by id, model, mode and size, as its annotations say. It has nothing to do with a label
 * selector.
 *
 * @param useIds null accepts any; exclusion wins over inclusion
 * @param useTypes lower-case parts of a model name; empty accepts any
 * @param modes lower-case modes, or parts of one between underscores; empty accepts any
 * @param oneNuma each container's devices must share a NUMA node
 * @param unusedOnly only devices with nothing on them
 */
public record Selector(
        @Nullable Set<String> useIds,
        Set<String> nouseIds,
        Set<String> useTypes,
        Set<String> nouseTypes,
        Set<String> modes,
        long minMemoryBytes,
        boolean oneNuma,
        boolean unusedOnly) {

    public static final Selector ANY = new Selector(null, Set.of(), Set.of(), Set.of(), Set.of(), 0, false, false);

    /** Narrows the ids. An empty {@code use} adds no constraint. */
    public Selector withIds(Set<String> use, Set<String> nouse) {
        if (use.isEmpty() && nouse.isEmpty()) {
            return this;
        }
        Set<String> before = useIds;
        Set<String> both = use.isEmpty()
                ? before
                : use.stream()
                        .filter(id -> before == null || before.contains(id))
                        .collect(Collectors.toSet());
        Set<String> neither = Stream.concat(nouseIds.stream(), nouse.stream()).collect(Collectors.toSet());
        return new Selector(both, neither, useTypes, nouseTypes, modes, minMemoryBytes, oneNuma, unusedOnly);
    }

    public Selector withTypes(Set<String> use, Set<String> nouse) {
        return new Selector(useIds, nouseIds, lower(use), lower(nouse), modes, minMemoryBytes, oneNuma, unusedOnly);
    }

    public Selector withModes(Set<String> any) {
        return new Selector(useIds, nouseIds, useTypes, nouseTypes, lower(any), minMemoryBytes, oneNuma, unusedOnly);
    }

    public Selector withMinMemory(long bytes) {
        return new Selector(useIds, nouseIds, useTypes, nouseTypes, modes, bytes, oneNuma, unusedOnly);
    }

    public Selector withOneNuma(boolean required) {
        return new Selector(useIds, nouseIds, useTypes, nouseTypes, modes, minMemoryBytes, required, unusedOnly);
    }

    public Selector withUnusedOnly(boolean required) {
        return new Selector(useIds, nouseIds, useTypes, nouseTypes, modes, minMemoryBytes, oneNuma, required);
    }

    /** Whether only a plugin that can be steered could honour this. */
    public boolean namesDevices() {
        return useIds != null || !nouseIds.isEmpty() || oneNuma;
    }

    /** Why the pod would never take this device, or null. */
    public @Nullable Reason rejects(Device device, Plugin plugin) {
        if ((useIds != null && !useIds.contains(device.id())) || nouseIds.contains(device.id())) {
            return Reason.ID_NOT_SELECTED;
        }
        if (!acceptsType(device.type())) {
            return Reason.TYPE_NOT_SELECTED;
        }
        if (!modes.isEmpty() && !acceptsMode(device.mode())) {
            return Reason.MODE_NOT_SELECTED;
        }
        return device.capacity().memory() * plugin.memoryUnitBytes() < minMemoryBytes ? Reason.BELOW_MIN_MEMORY : null;
    }

    /** A device of unknown type satisfies no constraint on types, not even an exclusion. */
    public boolean acceptsType(String type) {
        if (useTypes.isEmpty() && nouseTypes.isEmpty()) {
            return true;
        }
        String name = type.toLowerCase(Locale.ROOT);
        return !name.isEmpty()
                && (useTypes.isEmpty() || useTypes.stream().anyMatch(name::contains))
                && nouseTypes.stream().noneMatch(name::contains);
    }

    /** Whether the pod's list of types has only part of a word of this one, as {@code h20} is of {@code NVIDIA H200}. */
    public boolean matchesLoosely(String type) {
        if (useTypes.isEmpty()) {
            return false;
        }
        String name = type.toLowerCase(Locale.ROOT);
        return useTypes.stream().noneMatch(wanted -> hasWords(name, wanted));
    }

    public boolean acceptsMode(String mode) {
        return modes.isEmpty() || modes.stream().anyMatch(each -> ("_" + mode + "_").contains("_" + each + "_"));
    }

    private static Set<String> lower(Set<String> words) {
        return words.stream().map(word -> word.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
    }

    private static boolean hasWords(String name, String words) {
        for (int at = name.indexOf(words); at >= 0 && at < name.length(); at = name.indexOf(words, at + 1)) {
            if (isBoundary(name, at) && isBoundary(name, at + words.length())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isBoundary(String name, int at) {
        return at == 0
                || at == name.length()
                || !Character.isLetterOrDigit(name.charAt(at - 1))
                || !Character.isLetterOrDigit(name.charAt(at));
    }
}
