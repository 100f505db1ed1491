package io.gpuberth.benchmark;

import io.gpuberth.testkit.GivenDevice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Adds up what the pods on each card hold, to catch an extender that is fast because it is wrong. */
final class CardUsage {
    private final Map<String, GivenDevice.Amount> usedByCard = new HashMap<>();

    CardUsage(NodeKind kind, List<RunningPod> runningPods) {
        // gpushare's plugin counts memory only.
        int slots = kind == NodeKind.GPUSHARE ? 0 : 1;
        for (RunningPod pod : runningPods) {
            usedByCard.put(key(pod.node(), kind.deviceId(pod)), new GivenDevice.Amount(slots, pod.mebibytes(), 0));
        }
    }

    /** Fails if the card cannot hold this as well. */
    void add(String node, GivenDevice share) {
        String card = key(node, share.device());
        GivenDevice.Amount used = usedByCard.merge(card, share.amount(), GivenDevice.Amount::plus);
        if (used.exceeds(share.capacity())) {
            throw new IllegalStateException(card + " is overfilled: " + used + " of " + share.capacity());
        }
    }

    private static String key(String node, String device) {
        return "card " + device + " of " + node;
    }
}
