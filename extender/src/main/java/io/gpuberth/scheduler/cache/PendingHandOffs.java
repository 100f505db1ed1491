package io.gpuberth.scheduler.cache;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Need;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A node's unfinished and failed hand-offs. Times are those of the loop's clock.
 *
 * @param stallsAt by occupied lane, when it shows that the kubelet or plugin has stalled
 * @param retryAt by resource whose last pod failed admission, when the node may be tried again
 * @param waitNanos how long a new bind can expect to wait for the kubelet
 */
public record PendingHandOffs(Map<String, Long> stallsAt, Map<String, Long> retryAt, long waitNanos) {
    static final PendingHandOffs CLEAR = new PendingHandOffs(Map.of(), Map.of(), 0);

    public boolean isClear() {
        return stallsAt.isEmpty() && retryAt.isEmpty();
    }

    public boolean occupied(Set<String> lanes) {
        return !Collections.disjoint(lanes, stallsAt.keySet());
    }

    public boolean stalled(Set<String> lanes, long now) {
        return lanes.stream().anyMatch(lane -> now - stallsAt.getOrDefault(lane, now) > 0);
    }

    /** As {@link #waitNanos}, but endless for a while after a failed admission: a pod that has a choice need not risk it. */
    public long waitNanos(Demand demand, long now) {
        for (Need need : demand.needs()) {
            Long retry = retryAt.get(need.resource());
            if (retry != null && now - retry < AdmissionBackoff.REMEMBERED.toNanos()) {
                return Long.MAX_VALUE;
            }
        }
        return waitNanos;
    }

    /** Why a pod that needs these lanes should go elsewhere rather than wait, or null. */
    public @Nullable Refusal refusal(Demand demand, Set<String> lanes, long now) {
        for (Need need : demand.needs()) {
            if (now - retryAt.getOrDefault(need.resource(), now) < 0) {
                return Refusal.never(Reason.ADMISSION_FAILED, need.resource());
            }
        }
        return stalled(lanes, now) ? Refusal.never(Reason.HAND_OFF_STALLED, "") : null;
    }
}
