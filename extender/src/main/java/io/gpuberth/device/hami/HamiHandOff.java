package io.gpuberth.device.hami;

import io.gpuberth.device.HandOff;
import io.gpuberth.device.Hook.AdmissionTimeHook;
import io.gpuberth.device.Hook.FollowUpHook;
import io.gpuberth.device.Hook.NodeLockHook;
import io.gpuberth.device.NodeLock;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.RecordedDevices;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The plugin serves whichever pod the node lock names, and when done deletes whichever lock it finds. So all HAMi
 * vendors on a node share one lane, which a pod leaves only when the kubelet has reported on it.
 */
final class HamiHandOff implements HandOff, NodeLockHook, AdmissionTimeHook, FollowUpHook {
    private static final Set<String> LANE = Set.of("hami");
    static final String NODE = "hami.io/vgpu-node";
    private static final String PHASE = "hami.io/bind-phase";
    private static final String ALLOCATING = "allocating";
    private static final int MAX_LABEL_LENGTH = 63;
    private static final int SLOW_SEARCH_FROM = 28;

    private final Declaration declared;

    HamiHandOff(Declaration declared) {
        this.declared = declared;
    }

    @Override
    public Set<String> lanes(Need need, Pool pool) {
        return LANE;
    }

    @Override
    public Set<String> occupiedLanes(PodFacts pod, Need need, Pool pool) {
        return pod.reported() ? Set.of() : LANE;
    }

    /** Biren's plugin first tries every subset of the free devices, which for 32 of them takes about 2 minutes. */
    @Override
    public Duration longestAdmission(Pool pool) {
        return pool.devices().size() >= SLOW_SEARCH_FROM ? Duration.ofMinutes(5) : USUAL;
    }

    @Override
    public NodeLock nodeLock() {
        return HamiNodeLock.INSTANCE;
    }

    @Override
    public Map<String, String> annotations(
            PodFacts pod, List<Grant> grants, String node, NodeState state, Instant now) {
        List<List<DeviceAnnotation.ContainerDevice>> byContainer = pod.spec().containers().stream()
                .map(container -> grants.stream()
                        .filter(grant -> grant.container().equals(container.name()))
                        .map(grant -> new DeviceAnnotation.ContainerDevice(
                                grant.device(), declared.shares().any() ? grant.memory() : 0, grant.cores()))
                        .toList())
                .toList();
        String devices = DeviceAnnotation.write(byContainer, declared.type());
        String seconds = Long.toString(now.getEpochSecond());
        return Map.of(
                declared.allocated(),
                devices,
                declared.toAllocate(),
                devices,
                NODE,
                node,
                PHASE,
                ALLOCATING,
                "hami.io/bind-time",
                seconds,
                "hami.io/vgpu-time",
                seconds);
    }

    @Override
    public List<RecordedDevices> recordedDevices(PodFacts pod, List<Need> needs, NodeState node) {
        return new DeviceAnnotationReader(declared, pod, needs).sources();
    }

    @Override
    public MetadataPatch followUp(PodFacts pod) {
        MetadataPatch patch = pod.patch();
        if (!pod.annotations().containsKey(declared.allocated())) {
            return patch;
        }
        // With no lock to go by, the plugin would serve any Pending pod that is still allocating.
        if (declared.has(Declaration.Quirk.ERASES_ALLOCATED)
                && pod.annotation(PHASE).equals(ALLOCATING)
                && DeviceAnnotation.isErased(pod.annotation(declared.allocated()))) {
            patch = patch.annotate(Map.of(PHASE, "success"));
        }
        if (declared.has(Declaration.Quirk.NODE_LABEL)
                && pod.node().length() <= MAX_LABEL_LENGTH
                && !pod.node().equals(pod.labels().get(NODE))) {
            patch = patch.label(Map.of(NODE, pod.node()));
        }
        return patch;
    }
}
