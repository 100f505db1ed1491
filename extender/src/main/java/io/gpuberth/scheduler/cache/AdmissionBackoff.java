package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps pods from a node whose kubelet fails them, for each resource. A failed pod is lost for good, and a dead plugin's
 * devices stay advertised for a while. On the loop only.
 *
 * <pre>
 *   open --a pod fails--> closed --the pause ends--> one pod at a time --it is admitted--> open
 *                           ^------it fails too: twice the pause------'
 * </pre>
 */
final class AdmissionBackoff {
    /** The kubelet takes up to this long to report that a plugin has gone. */
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(10);

    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(160);

    /** A failure that is older says nothing of the node any more. */
    static final Duration REMEMBERED = Duration.ofMinutes(5);

    private record Pause(long until, long nanos) {}

    private final Map<String, Pause> byResource = new HashMap<>();

    /** A pod that Berth did not place may have failed by its own fault, and must not close the node to others. */
    static boolean isRejected(PodInfo pod) {
        PodFacts facts = pod.facts();
        return AllocationRecord.isOn(facts)
                && pod.demand().needs().stream()
                        .anyMatch(need -> facts.failure().equals("UnexpectedAdmissionError")
                                || facts.failure().equals("OutOf" + need.resource()));
    }

    /** Pods that fail within one pause were all bound before it, and count as one. */
    void failed(PodInfo pod, long at) {
        for (Need need : pod.demand().needs()) {
            Pause last = byResource.get(need.resource());
            if (last == null || at - last.until() >= 0) {
                long nanos = last == null ? FIRST_PAUSE.toNanos() : Math.min(2 * last.nanos(), LONGEST_PAUSE.toNanos());
                byResource.put(need.resource(), new Pause(at + nanos, nanos));
            }
        }
    }

    /** A report that comes during the pause may be of a pod that was admitted before the failure. */
    void admitted(PodInfo pod, long now) {
        for (Need need : pod.demand().needs()) {
            byResource.computeIfPresent(need.resource(), (resource, pause) -> now - pause.until() >= 0 ? null : pause);
        }
    }

    /** A plugin that has registered anew need not wait out the pause. */
    void nodeChanged(NodeFacts before, NodeFacts after, long now) {
        byResource.replaceAll((resource, pause) -> before.allocatable(resource) == 0 && after.allocatable(resource) > 0
                ? new Pause(now, pause.nanos())
                : pause);
    }

    Map<String, Long> retryAt() {
        Map<String, Long> until = new HashMap<>();
        byResource.forEach((resource, pause) -> until.put(resource, pause.until()));
        return Map.copyOf(until);
    }
}
