package io.gpuberth.model.explain;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Selector;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A kind of constraint in a pod's {@link Selector}, such as its list of card types. It is for advice such as "drop this
 * annotation, and the pod fits".
 */
public enum Wish {
    IDS,
    TYPES,
    MODES,
    MIN_MEMORY,
    ONE_NUMA,
    UNUSED_ONLY;

    /** The first constraint without which the pod fits. */
    public static Optional<Wish> inTheWay(Demand demand, Predicate<Demand> fits) {
        return Arrays.stream(values())
                .filter(wish -> wish.isMadeBy(demand) && fits.test(wish.droppedFrom(demand)))
                .findFirst();
    }

    public boolean isMadeBy(Demand demand) {
        return !droppedFrom(demand).equals(demand);
    }

    private Demand droppedFrom(Demand demand) {
        return new Demand(
                demand.needs().stream()
                        .map(need -> need.with(droppedFrom(need.selector())))
                        .toList(),
                demand.host(),
                demand.preference());
    }

    private Selector droppedFrom(Selector all) {
        return switch (this) {
            case IDS ->
                new Selector(
                        null,
                        Set.of(),
                        all.useTypes(),
                        all.nouseTypes(),
                        all.modes(),
                        all.minMemoryBytes(),
                        all.oneNuma(),
                        all.unusedOnly());
            case TYPES -> all.withTypes(Set.of(), Set.of());
            case MODES -> all.withModes(Set.of());
            case MIN_MEMORY -> all.withMinMemory(0);
            case ONE_NUMA -> all.withOneNuma(false);
            case UNUSED_ONLY -> all.withUnusedOnly(false);
        };
    }
}
