package io.gpuberth.device;

import io.gpuberth.input.Text;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.PodFacts;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The pods of its namespace that a pod must and must not share a card with, as its annotations say.
 *
 * @param affinity null without the annotation, as is {@code antiAffinity}
 */
public record AffinitySelectors(
        @Nullable LabelSelector affinity, @Nullable LabelSelector antiAffinity) {
    public static final String AFFINITY = "gpuberth.io/device-affinity";
    public static final String ANTI_AFFINITY = "gpuberth.io/device-anti-affinity";

    private static final AffinitySelectors NONE = new AffinitySelectors(null, null);

    /** A selector that cannot be read selects every pod, since a running pod may have been given one. */
    static AffinitySelectors read(PodFacts pod, Consumer<String> faults) {
        LabelSelector affinity = selector(pod, AFFINITY, faults);
        LabelSelector antiAffinity = selector(pod, ANTI_AFFINITY, faults);
        return affinity == null && antiAffinity == null ? NONE : new AffinitySelectors(affinity, antiAffinity);
    }

    public boolean isEmpty() {
        return affinity == null && antiAffinity == null;
    }

    private static @Nullable LabelSelector selector(PodFacts pod, String key, Consumer<String> faults) {
        String text = pod.annotation(key);
        return text.isBlank()
                ? null
                : LabelSelector.parse(text).orElseGet(() -> {
                    faults.accept("annotation " + key + ": " + Text.quote(text) + " is not " + LabelSelector.SYNTAX);
                    return LabelSelector.EVERYTHING;
                });
    }
}
