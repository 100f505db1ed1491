package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.util.Map;
import java.util.Optional;

/** Step 1: the write that queues a pod for its node and, where a plugin must find the pod, adds the finalizer. */
record IntentWrite(BindRequest request, Intent intent, boolean finalizer) {
    MetadataPatch patch() {
        MetadataPatch patch =
                MetadataPatch.of(request.pod(), request.uid()).annotate(Map.of(Intent.KEY, intent.text()));
        return finalizer ? patch.withFinalizer() : patch;
    }

    /** Why the bind cannot go on from the pod as the API server stored it. Without the intent, no later bind would wait. */
    Optional<String> fault(PodFacts stored) {
        if (!Intent.of(stored).equals(Optional.of(intent))) {
            return Optional.of(removed("annotation " + Intent.KEY));
        }
        return finalizer && !stored.hasFinalizer()
                ? Optional.of(removed("finalizer " + PodFacts.FINALIZER))
                : Optional.empty();
    }

    static String removed(String what) {
        return "a mutating webhook or policy removed or changed the " + what
                + " as Berth wrote it, and no device can safely be given without it; make that webhook leave it alone";
    }
}
