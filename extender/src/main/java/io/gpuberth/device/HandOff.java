package io.gpuberth.device;

import io.gpuberth.device.Hook.HandOffHook;
import io.gpuberth.device.Hook.RenumberingHook;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.DeviceLocator;
import io.gpuberth.model.DeviceLocator.LocatedDevices;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.RecordedDevices;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.time.Instant;
import java.util.ArrayList;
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
    /** The lanes that a new pod must find empty. */
    Set<String> lanes(Need need, Pool pool);

    /** The lanes that this bound pod is still in. */
    Set<String> occupiedLanes(PodFacts pod, Need need, Pool pool);

    /** What the Binding must carry for this vendor's grants. */
    Map<String, String> annotations(PodFacts pod, List<Grant> grants, String node, NodeState state, Instant now);

    /** All that the plugin's own annotations say of a bound pod's devices, unchecked; empty when it has none. */
    List<RecordedDevices> recordedDevices(PodFacts pod, List<Need> needs, NodeState node);

    /** For the vendor of a steerable pool. */
    static HandOff of(Vendor vendor) {
        return vendor.hook(HandOffHook.class).orElseThrow().handOff();
    }

    /** Finds a bound pod's devices from Berth's record and the plugin's annotations. The needs and pools are the vendor's. */
    static LocatedDevices locate(PodFacts pod, Vendor vendor, List<Need> needs, List<Pool> pools, NodeState node) {
        List<RecordedDevices> sources = new ArrayList<>();
        if (!pod.annotation(AllocationRecord.KEY).isEmpty()) {
            sources.add(AllocationRecord.of(pod));
        }
        sources.addAll(of(vendor).recordedDevices(pod, needs, node));
        Optional<RenumberingHook> renumbering = vendor.hook(RenumberingHook.class);
        return new DeviceLocator(
                        pools, sources, (id, pool) -> renumbering.map(hook -> hook.renumbered(id, pool)), Text::quote)
                .locate(vendor.name(), needs, node);
    }
}
