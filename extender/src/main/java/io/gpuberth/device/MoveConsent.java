package io.gpuberth.device;

import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What a pod's annotations say about moving it. */
public enum MoveConsent {
    UNSTATED,
    GIVEN,
    REFUSED;

    public static final String KEY = "gpuberth.io/movable";

    /** An autoscaler's opt-out wins over {@link #KEY}, and a value that cannot be read counts as one. */
    public static MoveConsent of(PodFacts pod) {
        boolean refused = !says(pod, KEY, "true")
                || !says(pod, "cluster-autoscaler.kubernetes.io/safe-to-evict", "true")
                // Karpenter also takes a duration here.
                || !says(pod, "karpenter.sh/do-not-disrupt", "false")
                || !says(pod, "karpenter.sh/do-not-evict", "false");
        return refused ? REFUSED : pod.annotation(KEY).isBlank() ? UNSTATED : GIVEN;
    }

    static void check(PodFacts pod, Consumer<String> faults) {
        if (!says(pod, KEY, "true", "false")) {
            faults.accept("annotation " + KEY + ": " + Text.quote(pod.annotation(KEY)) + " is not one of true, false");
        }
    }

    /** Whether the annotation is absent or has one of the values. */
    private static boolean says(PodFacts pod, String key, String... values) {
        String value = pod.annotation(key).strip();
        return value.isEmpty() || Stream.of(values).anyMatch(value::equalsIgnoreCase);
    }
}
