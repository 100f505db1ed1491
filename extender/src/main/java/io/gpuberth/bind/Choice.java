package io.gpuberth.bind;

import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Quotas;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.AllocationRecord;
import io.gpuberth.vendor.HandOff;
import io.gpuberth.vendor.InitShares;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Step 6: a pod's devices, chosen once no rival remains, and what the Binding must say of them. */
record Choice(Allocation allocation, Map<String, String> annotations, boolean locksNode) {
    /** Only the bound pods and the nominated ones can refuse it. It keeps clear of later binds' plans where it can. */
    static Outcome choose(Inventory inventory, NodeView node, KnownPod pod) {
        Refusal tooOld = InitShares.of(pod, inventory.vendors()).on(node.facts(), null);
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
        Quotas.Headroom headroom = inventory.quotas().headroom(pod, false);
        if (inventory.policies().place(node.withClaims(certain, pod), pod.demand()) instanceof Allocation considerate
                && headroom.check(considerate) == null) {
            return considerate;
        }
        Allocation allocation = (Allocation) inventory.policies().place(certain, pod.demand());
        return Objects.<Outcome>requireNonNullElse(headroom.check(allocation), allocation);
    }

    static Choice of(Allocation allocation, Vendors vendors, NodeView node, KnownPod pod, Instant now) {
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
        return new Choice(new Allocation(steered), annotations, locksNode);
    }
}
