package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells a node's entry how each hand-off ended: the pod was admitted, was rejected, or vanished. On the loop only. */
final class HandOffOutcomes {
    private final EventLoop loop;
    private final PodIndex podIndex;

    /** By key, the UIDs of the rejected pods that have been counted, for as long as they exist. */
    private final Map<String, String> counted = new HashMap<>();

    HandOffOutcomes(EventLoop loop, PodIndex podIndex) {
        this.loop = loop;
        this.podIndex = podIndex;
    }

    /** {@code before} was live; {@code after} may be finished, or another pod of that name. */
    void podChanged(String key, @Nullable PodInfo before, @Nullable PodInfo after) {
        boolean same = before != null && after != null && before.uid().equals(after.uid());
        boolean awaited = before != null && isAwaited(before);
        if (before != null && awaited && !same) {
            NodeEntry entry = podIndex.touch(before.facts().node());
            entry.handOffs().vanished(before, entry.idle(), loop.nanos());
        }
        if (after == null || !AdmissionBackoff.isRejected(after)) {
            counted.remove(key);
            // A pod that is deleted before it starts fails too, which shows nothing of the plugin.
            if (after != null
                    && same
                    && awaited
                    && after.facts().reported()
                    && !after.facts().deleting()) {
                backoff(after).admitted(after, loop.nanos());
            }
        } else if (!after.uid().equals(counted.put(key, after.uid()))) {
            // Running pods that a rebooted node rejects were bound long ago, and so count for nothing.
            Duration age = same && awaited ? Duration.ZERO : sinceBound(after.facts());
            if (age.compareTo(AdmissionBackoff.REMEMBERED) < 0) {
                backoff(after).failed(after, loop.nanos() - age.toNanos());
            }
        }
    }

    private static boolean isAwaited(PodInfo pod) {
        return pod.facts().bound() && !pod.facts().reported() && AllocationRecord.isOn(pod.facts());
    }

    private Duration sinceBound(PodFacts pod) {
        return Duration.ofSeconds(Math.max(0, loop.now().getEpochSecond() - pod.scheduledAt()));
    }

    private AdmissionBackoff backoff(PodInfo pod) {
        return podIndex.touch(pod.facts().node()).handOffs().backoff;
    }
}
