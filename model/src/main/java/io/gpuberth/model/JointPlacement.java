package io.gpuberth.model;

import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds a node for each of several pods, or for none. It tries the best node first and backtracks, within a bound.
 *
 * @param <M> a pod
 * @param <N> a node
 */
public final class JointPlacement<M, N> {
    /** For each order that is tried, beyond what placing without backtracking can take. */
    private static final int SPARE_STEPS = 5_000;

    /**
     * Pods that could swap places.
     *
     * @param nodes those worth trying, best first
     * @param size only to compare classes by
     */
    public record PodClass<M, N>(List<M> pods, List<N> nodes, Dependence dependence, double size) {}

    /** Whom the pods must join, in the order in which classes are placed. */
    public enum Dependence {
        NONE,
        OWN_CLASS,
        /** They may be among those to place. */
        OTHER_PODS
    }

    /** The cluster with the pods that have been placed so far. */
    public interface JointTrial<M, N> {
        /** Puts the pod on the node if it fits there. */
        boolean add(M pod, N node);

        void removeLast();

        /** Rules out nodes for the pod's next try at no cost to the bound, such as those without a pod that it must join. */
        default Predicate<N> worthTrying(M pod) {
            return node -> true;
        }
    }

    private final List<PodClass<M, N>> classes;
    private final JointTrial<M, N> trial;
    private long stepsLeft;

    private JointPlacement(List<PodClass<M, N>> classes, JointTrial<M, N> trial) {
        this.classes = classes;
        this.trial = trial;
        this.stepsLeft = SPARE_STEPS
                + classes.stream()
                        .mapToLong(each -> each.pods().size() + each.nodes().size())
                        .sum();
    }

    /** Whether all fit. The trial then holds them all, and is otherwise as it was. */
    public static <M, N> boolean place(List<PodClass<M, N>> classes, JointTrial<M, N> trial) {
        if (classes.size() > 1 && !classes.stream().allMatch(each -> mayFit(each, trial))) {
            return false;
        }
        Comparator<PodClass<M, N>> byDependence = Comparator.comparing(PodClass::dependence);
        Comparator<PodClass<M, N>> scarcest =
                Comparator.comparingInt(each -> each.nodes().size());
        Comparator<PodClass<M, N>> largest = Comparator.comparingDouble(each -> -each.size());
        // Within a node, devices are not chosen again, so the order can decide whether all fit.
        return Stream.of(scarcest.thenComparing(largest), largest.thenComparing(scarcest))
                .map(order -> classes.stream()
                        .sorted(byDependence.thenComparing(order))
                        .toList())
                .distinct()
                .anyMatch(ordered -> new JointPlacement<>(ordered, trial).from(0, 0, 0));
    }

    /** A class that does not fit by itself needs no search. */
    private static <M, N> boolean mayFit(PodClass<M, N> alone, JointTrial<M, N> trial) {
        if (alone.dependence() != Dependence.NONE) {
            return true;
        }
        boolean fits = new JointPlacement<>(List.of(alone), trial).from(0, 0, 0);
        if (fits) {
            alone.pods().forEach(pod -> trial.removeLast());
        }
        return fits;
    }

    /** Pods of one class take nodes in the order of its list, so that no arrangement is tried twice. */
    private boolean from(int classAt, int podAt, int firstNode) {
        if (classAt == classes.size()) {
            return true;
        }
        PodClass<M, N> current = classes.get(classAt);
        if (podAt == current.pods().size()) {
            return from(classAt + 1, 0, 0);
        }
        // When only equal pods are left, filling each node in turn places as many as any other way.
        boolean greedy = classAt == classes.size() - 1 && current.dependence() == Dependence.NONE;
        M pod = current.pods().get(podAt);
        Predicate<N> worthTrying = trial.worthTrying(pod);
        for (int at = firstNode; at < current.nodes().size() && stepsLeft > 0; at++) {
            N node = current.nodes().get(at);
            if (worthTrying.test(node) && stepsLeft-- > 0 && trial.add(pod, node)) {
                if (from(classAt, podAt + 1, at)) {
                    return true;
                }
                trial.removeLast();
                if (greedy) {
                    return false;
                }
            }
        }
        return false;
    }
}
