package io.gpuberth.device;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * How a choice of devices reaches a plugin.
 *
 * <p>The kubelet does not tell a plugin which pod it is admitting, so a plugin guesses. Pods that it could mistake for
 * each other share a <em>lane</em>, and a bind waits until no bound pod is still in its lanes.
 */
public interface HandOff {
    HandOff NONE = new HandOff() {};

    /** By then Kubernetes has marked a silent node as unreachable, and sends it no more pods. */
    Duration LONGEST_ADMISSION = Duration.ofSeconds(60);

    /** How long a kubelet that is alive may take to call the plugin. A deleted pod is kept that long. */
    default Duration longestAdmission(Pool pool) {
        return LONGEST_ADMISSION;
    }

    /** The lanes that a new pod must find empty. */
    default Set<String> lanes(Need need, Pool pool) {
        return Set.of();
    }

    /** The lanes that this bound pod is still in. */
    default Set<String> occupied(PodFacts pod, Need need, Pool pool) {
        return Set.of();
    }

    /** Whether the plugin finds its pod through {@link NodeLock}. */
    default boolean locksNode() {
        return false;
    }

    /** What the Binding must carry for this vendor's grants. */
    default Map<String, String> annotations(
            PodFacts pod, List<Grant> grants, String node, NodeState state, Instant now) {
        return Map.of();
    }

    /** What the plugin's own annotations say of a bound pod's devices; empty when it has none. */
    default List<RecordedDevices> adopt(PodFacts pod, List<Need> needs, NodeState node) {
        return List.of();
    }

    /** Where ids are positions: the device that may now be the one that had an id which the pool lacks. */
    default Optional<Device> renumbered(String id, Pool pool) {
        return Optional.empty();
    }

    /** What is left to write on a bound pod, which a Binding could not do; often empty. */
    default MetadataPatch followUp(PodFacts pod) {
        return pod.patch();
    }
}
