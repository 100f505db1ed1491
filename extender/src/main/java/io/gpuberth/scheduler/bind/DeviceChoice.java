package io.gpuberth.scheduler.bind;

import io.gpuberth.device.HandOff;
import io.gpuberth.device.Hook.NodeLockHook;
import io.gpuberth.device.NodeLock;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.Outcome;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Step 6: a pod's devices, chosen once no earlier bind remains, and what the Binding must say of them. */
record DeviceChoice(
        Allocation allocation,
        Map<String, String> annotations,
        @Nullable NodeLock nodeLock) {
    /** Only bound, held and nominated pods can refuse it. It keeps clear of later binds' plans where it can. */
    static Outcome choose(NodeEvaluator evaluator, ClusterCache cache, NodeView node, PodInfo pod) {
        PodEvaluation evaluation = evaluator.evaluateForBind(pod);
        // A moved pod's replacement takes the devices that were planned for it, which the next moves count on.
        Set<String> ofMove = cache.movingPods().plannedDevices(pod, node.name());
        if (!ofMove.isEmpty()
                && evaluation.asking(pod.demand().onlyOn(ofMove)).place(node, node.withHeldPods(node.bound(), pod))
                        instanceof Allocation planned) {
            return planned;
        }
        // So does a member of a group, since others may have to join it there.
        Set<String> ofGroup = cache.groups().plannedDevices(pod);
        if (!ofGroup.isEmpty()
                && evaluation.asking(pod.demand().onlyOn(ofGroup)).place(node, node.withAssumedPods(node.bound(), pod))
                        instanceof Allocation planned) {
            return planned;
        }
        Outcome clearOfLaterBinds = evaluation.place(node, node.withAssumedPods(node.bound(), pod));
        return clearOfLaterBinds instanceof Allocation
                ? clearOfLaterBinds
                : evaluation
                        .without(other -> isLaterBind(other, node))
                        .place(node, node.withHeldPods(node.bound(), pod));
    }

    static DeviceChoice of(Allocation allocation, Vendors vendors, NodeView node, PodInfo pod, Instant now) {
        // A Binding cannot remove a key, only blank it.
        Map<String, String> annotations = new HashMap<>(Map.of(Intent.KEY, ""));
        if (!pod.facts().annotation(RoomPlan.KEY).isEmpty()) {
            annotations.put(RoomPlan.KEY, "");
        }
        List<Grant> steered = new ArrayList<>();
        NodeLock nodeLock = null;
        for (Map.Entry<Vendor, List<Need>> each :
                vendors.steered(pod.demand(), node.idle()).entrySet()) {
            HandOff handOff = HandOff.of(each.getKey());
            List<Grant> grants = each.getValue().stream()
                    .flatMap(need -> allocation.of(need.resource()).stream())
                    .toList();
            annotations.putAll(handOff.annotations(pod.facts(), grants, node.name(), node.idle(), now));
            steered.addAll(grants);
            // At most one vendor has a lock, since a pod that would need two has a fault.
            nodeLock = each.getKey()
                    .hook(NodeLockHook.class)
                    .map(NodeLockHook::nodeLock)
                    .orElse(nodeLock);
        }
        annotations.put(AllocationRecord.KEY, AllocationRecord.write(pod.uid(), steered));
        return new DeviceChoice(new Allocation(steered), annotations, nodeLock);
    }

    private static boolean isLaterBind(PodInfo other, NodeView node) {
        return !node.heldUids().contains(other.uid())
                && node.assumedPods().stream()
                        .anyMatch(assumed -> assumed.pod().uid().equals(other.uid()));
    }

    DeviceChoice with(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(annotations);
        all.putAll(more);
        return new DeviceChoice(allocation, all, nodeLock);
    }
}
