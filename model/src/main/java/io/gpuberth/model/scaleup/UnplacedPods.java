package io.gpuberth.model.scaleup;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.quota.QuotaHeadroom;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Waiting pods that ask for the same and may go to the same nodes, as the replicas of a Deployment do.
 *
 * @param headroom what the quota of their namespace leaves before any waiting pod is placed
 * @param room by name, the existing nodes that would take one of them now, if it needed no partner
 * @param templates the names of the nodes of which an empty copy would take one of them
 * @param apart pods with the same text here never share a node; empty for pods that may
 */
public record UnplacedPods(
        int count,
        Demand demand,
        String namespace,
        QuotaHeadroom headroom,
        Map<String, Room> room,
        Set<String> templates,
        String apart,
        Ties ties) {

    /**
     * @param affinity to the pods that are there already
     * @param takesPlaceholder whether an autoscaler would fit a placeholder for these pods on the node
     */
    public record Room(NodeState state, DeviceAffinity affinity, boolean takesPlaceholder) {}

    /**
     * How the pods depend on other waiting pods. A kind is named by its position among those that are planned.
     *
     * @param group equal for pods that start together or not at all; empty for pods that start alone
     * @param seeks the kinds that their device affinity selects
     * @param avoids the kinds that they may not share a device with
     * @param needsPartner whether even the first of them must join a pod that it seeks
     */
    public record Ties(String group, Set<Integer> seeks, Set<Integer> avoids, boolean needsPartner) {
        public static final Ties NONE = new Ties("", Set.of(), Set.of(), false);
    }

    /** Large pods are packed first, so that small ones fill the gaps. */
    public static final Comparator<Demand> LARGEST_FIRST = Comparator.<Demand>comparingLong(
                    demand -> sum(demand, Ask::count))
            .thenComparingLong(demand -> sum(demand, Ask::memoryPercent))
            .thenComparingLong(demand -> sum(demand, Ask::memory))
            .thenComparingLong(demand -> demand.host().milliCpu())
            .reversed();

    private static long sum(Demand demand, ToLongFunction<Ask> amount) {
        return demand.needs().stream()
                .flatMap(need -> need.asks().stream())
                .mapToLong(amount)
                .sum();
    }
}
