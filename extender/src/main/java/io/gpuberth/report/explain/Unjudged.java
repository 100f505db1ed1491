package io.gpuberth.report.explain;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Phrases;
import java.util.ArrayList;
import java.util.List;

/** What could keep a pod off a node, and is left to the scheduler. */
public final class Unjudged {
    private Unjudged() {}

    /** Each completes the words "Not judged:". */
    public static List<String> of(PodFacts pod) {
        List<String> parts = new ArrayList<>();
        if (!pod.waiting().resourceClaims().isEmpty()) {
            parts.add("its resource claims (" + Phrases.some(pod.waiting().resourceClaims(), 3)
                    + "), which the scheduler allocates");
        }
        if (pod.spec().entangled()
                && (parts.isEmpty() || !pod.waiting().namedClaims().isEmpty())) {
            parts.add("where its volumes, host ports, pod affinity or topology spread let it run");
        }
        return parts;
    }
}
