package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What every vendor implements; the rest is in optional {@link Hook}s. Every method is pure and safe on any thread, and
 * a fault is one sentence for a person.
 */
public interface Vendor {
    String name();

    List<ManagedResource> resources();

    /** The starts of the annotation keys that it reads. Other annotations are not kept. */
    Set<String> annotationPrefixes();

    /** The node's idle devices. A pool that cannot be trusted comes back closed. */
    List<Pool> pools(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults);

    /**
     * What the pod's limits take, even if it has faults: a pod that is already bound holds it regardless. Asked only for
     * a pod that names a resource in the domain of one of {@link #resources}.
     */
    List<Need> needs(PodFacts pod, Consumer<String> faults);

    /** The objects that implement its {@link Hook}s. */
    default List<Object> hookProviders() {
        return List.of(this);
    }

    /** Its hook of one kind, if it has one. */
    default <H extends Hook> Optional<H> hook(Class<H> kind) {
        for (Object provider : hookProviders()) {
            if (kind.isInstance(provider)) {
                return Optional.of(kind.cast(provider));
            }
        }
        return Optional.empty();
    }
}
