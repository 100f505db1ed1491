package io.gpuberth.inventory;

import io.gpuberth.cluster.Loop;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.vendor.AllocationRecord;
import io.gpuberth.vendor.KnownPod;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells a node's book how each hand-off ended: the pod was admitted, was rejected, or vanished. On the loop only. */
final class PodOutcomes {
    private final Loop loop;
    private final Books books;

    /** By key, the UIDs of the rejected pods that have been counted, for as long as they exist. */
    private final Map<String, String> counted = new HashMap<>();

    PodOutcomes(Loop loop, Books books) {
        this.loop = loop;
        this.books = books;
    }

    /** {@code before} was live; {@code after} may be finished, or another pod of that name. */
    void podChanged(String key, @Nullable KnownPod before, @Nullable KnownPod after) {
        boolean same = before != null && after != null && before.uid().equals(after.uid());
        boolean awaited = before != null && isAwaited(before);
        if (before != null && awaited && !same) {
            NodeBook book = books.open(before.facts().node());
            book.handOffs().vanished(before, book.idle(), loop.nanos());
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

    private static boolean isAwaited(KnownPod pod) {
        return pod.facts().bound() && !pod.facts().reported() && AllocationRecord.isOn(pod.facts());
    }

    private Duration sinceBound(PodFacts pod) {
        return Duration.ofSeconds(Math.max(0, loop.now().getEpochSecond() - pod.scheduledAt()));
    }

    private AdmissionBackoff backoff(KnownPod pod) {
        return books.open(pod.facts().node()).handOffs().backoff;
    }
}
