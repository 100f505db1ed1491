package io.gpuberth.inventory;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * A node's unfinished hand-offs.
 *
 * @param since by lane, when this replica first saw the oldest pod that is in it
 * @param lastNanos how long the last finished hand-off took
 */
public record Lanes(Map<String, Long> since, long lastNanos) {
    /** After this long in a lane, a pod shows that its kubelet or plugin has stalled. */
    public static final Duration STALLED_AFTER = Duration.ofSeconds(10);

    static final Lanes CLEAR = new Lanes(Map.of(), 0);

    public boolean occupied(Set<String> lanes) {
        return !Collections.disjoint(lanes, since.keySet());
    }

    public boolean stalled(Set<String> lanes, long now) {
        return lanes.stream().anyMatch(lane -> now - since.getOrDefault(lane, now) > STALLED_AFTER.toNanos());
    }
}
