package io.gpuberth.scheduler.bind;

import io.gpuberth.device.HandOff;
import io.gpuberth.device.InitShares;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Quotas;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Step 6: a pod's devices, chosen once no rival remains, and what the Binding must say of them. */
record DeviceChoice(Allocation allocation, Map<String, String> annotations, boolean locksNode) {
    /** Only the bound pods and the nominated ones can refuse it. It keeps clear of later binds' plans where it can. */
    static Outcome choose(ClusterCache cache, NodeView node, PodInfo pod) {
        Refusal tooOld = InitShares.of(pod, cache.vendors()).on(node.facts(), null);
        if (tooOld != null) {
            return tooOld;
        }
        NodeState certain = node.withReservations(node.bound(), pod);
        Refusal refusal = Fit.check(certain, pod.demand());
        if (refusal != null) {
            return refusal.reason() != Reason.SEARCH_LIMIT && Fit.check(node.bound(), pod.demand()) == null
                    ? Refusal.busy(Reason.RESERVED, refusal.resource())
                    : refusal;
        }
        Quotas.Headroom headroom = cache.quotas().headroom(pod, false);
        if (cache.policies().place(node.withClaims(certain, pod), pod.demand()) instanceof Allocation considerate
                && headroom.check(considerate) == null) {
            return considerate;
        }
        Allocation allocation = (Allocation) cache.policies().place(certain, pod.demand());
        return Objects.<Outcome>requireNonNullElse(headroom.check(allocation), allocation);
    }

    static DeviceChoice of(Allocation allocation, Vendors vendors, NodeView node, PodInfo pod, Instant now) {
        // A Binding cannot remove a key, only blank it.
        Map<String, String> annotations = new HashMap<>(Map.of(Intent.KEY, ""));
        List<Grant> steered = new ArrayList<>();
        boolean locksNode = false;
        for (Map.Entry<Vendor, List<Need>> each :
                vendors.steered(pod.demand(), node.idle()).entrySet()) {
            HandOff handOff = each.getKey().handOff();
            List<Grant> grants = each.getValue().stream()
                    .flatMap(need -> allocation.of(need.resource()).stream())
                    .toList();
            annotations.putAll(handOff.annotations(pod.facts(), grants, node.name(), node.idle(), now));
            steered.addAll(grants);
            locksNode |= handOff.locksNode();
        }
        annotations.put(AllocationRecord.KEY, AllocationRecord.write(pod.uid(), steered));
        return new DeviceChoice(new Allocation(steered), annotations, locksNode);
    }
}
