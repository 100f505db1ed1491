package io.gpuberth.device.hami;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A vendor whose plugin speaks HAMi's protocol. An empty name means that the vendor has no such thing.
 *
 * @param register the node annotation that lists the devices
 * @param key the word in {@code hami.io/<key>-devices-allocated}
 * @param type the word that each allocated device carries
 * @param splits resource names by the number of parts that a card is split into; 1 is the whole card
 * @param replicas the name under which the vendor's own plugin may offer replicas of shared cards
 */
record Declaration(
        String name,
        String register,
        String key,
        String type,
        Map<Integer, String> splits,
        String replicas,
        ShareResources shares,
        AnnotationKeys annotations,
        Set<Quirk> quirks) {

    /**
     * The resources that ask for part of a card, or for precedence on it.
     *
     * @param memoryFactor the MiB that one unit of {@code memory} stands for
     * @param defaultMemory the MiB of a container that names no size, or 0 for the whole card
     */
    record ShareResources(
            String memory,
            int memoryFactor,
            int defaultMemory,
            String memoryPercent,
            String cores,
            int defaultCores,
            String priority) {
        boolean any() {
            return !(memory + memoryPercent + cores).isEmpty();
        }
    }

    /** Keys on the pod, except {@code links}, which is on the node. */
    record AnnotationKeys(
            String useIds,
            String nouseIds,
            String useTypes,
            String nouseTypes,
            String numaBind,
            String mode,
            String links) {
        Stream<String> keys() {
            return Stream.of(useIds, nouseIds, useTypes, nouseTypes, numaBind, mode, links)
                    .filter(key -> !key.isEmpty());
        }
    }

    enum Quirk {
        /** The plugin erases each device that it has served from {@code -allocated}, and never sets the bind phase to success. */
        ERASES_ALLOCATED,
        /** A container that takes a card's whole memory, and names no cores, takes all of those too. */
        WHOLE_TAKES_CORES,
        /** A node that advertises the resource with no register annotation runs the vendor's own plugin. */
        OWN_PLUGIN,
        /** A monitor finds pods by the label {@code hami.io/vgpu-node}. */
        NODE_LABEL,
        /** The devices are dies, and those whose {@code custominfo.AIC} is equal are on one card. */
        DIES,
        /** The plugin limits only a container with one card, and gives any other its cards whole. */
        SHARES_ONE_CARD,
        /** Any other resource under the vendor's domain is a mistake. */
        NO_OTHER_RESOURCES;

        String label() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    String wholeCards() {
        return requireNonNull(splits.get(1));
    }

    /** Every resource name, by the field that declares it. */
    Map<String, String> resourcesByField() {
        Map<String, String> byField = new LinkedHashMap<>();
        splits.forEach((parts, resource) -> byField.put(parts == 1 ? "count" : "splits: " + parts, resource));
        byField.put("replicas", replicas);
        byField.put("memory", shares.memory());
        byField.put("memory-percent", shares.memoryPercent());
        byField.put("cores", shares.cores());
        byField.put("priority", shares.priority());
        byField.values().removeIf(String::isEmpty);
        return byField;
    }

    /**
     * Whether a container gets all of a card's cores without naming any. Otherwise it gets those that it names, or the
     * default. As in HAMi, a memory size of 0 takes the whole memory but not the cores.
     *
     * @param names whether the container has a limit on a resource
     */
    boolean takesAllCores(Predicate<String> names, boolean fullPercentage) {
        boolean wholeMemory = names.test(shares.memoryPercent())
                ? fullPercentage
                : !names.test(shares.memory()) && shares.defaultMemory() == 0;
        return has(Quirk.WHOLE_TAKES_CORES) && wholeMemory && !names.test(shares.cores());
    }

    boolean has(Quirk quirk) {
        return quirks.contains(quirk);
    }

    String allocated() {
        return "hami.io/" + key + "-devices-allocated";
    }

    String toAllocate() {
        return "hami.io/" + key + "-devices-to-allocate";
    }
}
