package io.gpuberth.model.quota;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Shortfall;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** What a pod may still take under the tightest quota on each memory or cores resource. */
public record QuotaHeadroom(Map<QuotaResource, Balance> balances) {
    public static final QuotaHeadroom UNLIMITED = new QuotaHeadroom(Map.of());

    /** @param left below zero for a quota that is already exceeded */
    public record Balance(long used, long left) {}

    public @Nullable Refusal check(Allocation allocation) {
        return refusal(resource -> resource.charge(allocation));
    }

    /** The refusal that holds whichever devices the pod gets on the node, or with null on any node. */
    public @Nullable Refusal checkLeast(Demand demand, @Nullable NodeState node) {
        return refusal(resource -> resource.leastCharge(demand, node));
    }

    /** Whether it is enough whichever devices the pod gets on the node, or with null on any node. */
    public boolean covers(Demand demand, @Nullable NodeState node) {
        return refusal(resource -> resource.mostCharge(demand, node)) == null;
    }

    /** What is left once another pod under the same quotas has these devices. */
    public QuotaHeadroom after(Allocation taken) {
        return afterCharge(resource -> resource.charge(taken));
    }

    /** The most that is left once another pod under the same quotas is on the node, with devices that are unknown. */
    public QuotaHeadroom afterLeast(Demand demand, NodeState node) {
        return afterCharge(resource -> resource.leastCharge(demand, node));
    }

    private QuotaHeadroom afterCharge(ToLongFunction<QuotaResource> charged) {
        Map<QuotaResource, Balance> rest = new LinkedHashMap<>();
        balances.forEach((resource, balance) -> {
            long charge = charged.applyAsLong(resource);
            rest.put(resource, new Balance(balance.used() + charge, balance.left() - charge));
        });
        return new QuotaHeadroom(rest);
    }

    /** Whether it leaves more of some resource than the other did. */
    public boolean exceeds(QuotaHeadroom other) {
        return other.balances.entrySet().stream().anyMatch(before -> {
            Balance now = balances.get(before.getKey());
            return now == null || now.left() > before.getValue().left();
        });
    }

    private @Nullable Refusal refusal(ToLongFunction<QuotaResource> charge) {
        List<Shortfall> shortfalls = new ArrayList<>();
        balances.forEach((resource, balance) -> {
            long asked = charge.applyAsLong(resource);
            if (asked > Math.max(0, balance.left())) {
                shortfalls.add(new Shortfall(resource.name(), resource.unit(), asked, balance.used(), balance.left()));
            }
        });
        return shortfalls.isEmpty()
                ? null
                : Refusal.never(Reason.QUOTA, shortfalls.get(0).resource()).shortOf(shortfalls);
    }
}
