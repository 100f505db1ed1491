package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** One vendor's plugin. Every method is pure and safe on any thread; a fault is one sentence for a person. */
public interface Vendor {
    String name();

    List<ManagedResource> resources();

    /** The starts of the annotation keys that it reads. Other annotations are not kept. */
    Set<String> annotationPrefixes();

    /** Objects besides nodes and pods that it reads, which may depend on those already read. */
    default List<WatchSource> sources(WatchedObjects documents) {
        return List.of();
    }

    /** The node's idle devices. A pool that cannot be trusted comes back closed. */
    List<Pool> pools(NodeFacts node, WatchedObjects documents, Consumer<String> faults);

    /**
     * What the pod's limits take, even if it has faults: a pod that is already bound holds it regardless. Asked only for
     * a pod that names a resource in the domain of one of {@link #resources}.
     */
    List<Need> needs(PodFacts pod, Consumer<String> faults);

    /** The objects that implement its {@link Hook}s. */
    default List<Object> hookProviders() {
        return List.of(this);
    }

    /** Used only for pools whose plugin can be steered. */
    default HandOff handOff() {
        return HandOff.NONE;
    }

    /** Whether another plugin hands out the cards of this pool under that resource name. */
    default boolean sameCards(Pool pool, String resource) {
        return false;
    }

    /** Whether its pools close as soon as another plugin offers their cards. Otherwise they do once a pod has one. */
    default boolean yieldsCards() {
        return false;
    }

    /** For a plugin that writes a node in two steps: why the change since {@code before} looks like only the first. */
    default Optional<Disagreement> halfWritten(NodeFacts before, NodeFacts node) {
        return Optional.empty();
    }

    /** What the pods bound to a node say against one of its pools. */
    default Optional<Disagreement> contradicted(Pool pool, NodeFacts node, Collection<PodInfo> bound) {
        return Optional.empty();
    }

    /** For a plugin that forgets: what must be remembered of a node, given what was seen before. */
    default Recollection recall(NodeFacts node, Map<String, String> seenBefore) {
        return Recollection.NONE;
    }

    /**
     * What a vendor remembers of a node.
     *
     * @param seen passed back to the next {@link #recall}
     * @param annotations what the node should carry, so that a restart loses nothing; empty text removes one
     */
    record Recollection(Map<String, String> seen, Map<String, String> annotations) {
        public static final Recollection NONE = new Recollection(Map.of(), Map.of());
    }
}
