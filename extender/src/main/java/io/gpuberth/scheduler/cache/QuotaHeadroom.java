package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Shortfall;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** What a pod may still take under the tightest quota on each memory or cores resource. */
public record QuotaHeadroom(Map<ManagedResource, Balance> balances) {
    public static final QuotaHeadroom UNLIMITED = new QuotaHeadroom(Map.of());

    record Balance(long used, long left) {}

    public @Nullable Refusal check(Allocation allocation) {
        return refusal(resource -> QuotaCharges.of(allocation, resource));
    }

    /** The refusal that holds whichever devices the pod gets on the node, or with null on any node. */
    public @Nullable Refusal checkLeast(Demand demand, @Nullable NodeState node) {
        return refusal(resource -> QuotaCharges.least(demand, resource, node));
    }

    /** Whether it is enough whichever devices the pod gets on the node, or with null on any node. */
    public boolean covers(Demand demand, @Nullable NodeState node) {
        return refusal(resource -> QuotaCharges.most(demand, resource, node)) == null;
    }

    /** Whether it leaves more of some resource than the other did. */
    public boolean exceeds(QuotaHeadroom other) {
        return other.balances.entrySet().stream().anyMatch(before -> {
            Balance now = balances.get(before.getKey());
            return now == null || now.left() > before.getValue().left();
        });
    }

    private @Nullable Refusal refusal(ToLongFunction<ManagedResource> charge) {
        List<Shortfall> shortfalls = new ArrayList<>();
        balances.forEach((resource, balance) -> {
            long asked = charge.applyAsLong(resource);
            if (asked > Math.max(0, balance.left())) {
                Shortfall.Unit unit =
                        resource.role() == ManagedResource.Role.MEMORY ? Shortfall.Unit.MEMORY : Shortfall.Unit.CORES;
                shortfalls.add(new Shortfall(resource.name(), unit, asked, balance.used(), balance.left()));
            }
        });
        return shortfalls.isEmpty()
                ? null
                : Refusal.never(Reason.QUOTA, shortfalls.get(0).resource()).shortOf(shortfalls);
    }
}
