package io.gpuberth.scheduler.bind.stored;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.PodFacts;
import java.util.Optional;
import java.util.Set;

/**
 * A pod's place in the queue for a node, stored as {@code <node>,<pod UID>,<nonce>}.
 *
 * <p>The nonce starts with the format's version. Readers rely on the first two fields alone, so replicas of different
 * releases always see each other's binds.
 */
public record Intent(String node, String uid, String nonce) {
    public static final String KEY = "gpuberth.io/intent";

    public static Intent fresh(String node, String uid, long random) {
        return new Intent(node, uid, "v1-" + Long.toHexString(random));
    }

    /** An intent with another UID came with a copied manifest, and means nothing. */
    public static Optional<Intent> of(PodFacts pod) {
        String text = pod.annotation(KEY);
        if (text.isEmpty()) {
            return Optional.empty();
        }
        String[] parts = text.split(",", 3);
        return parts.length == 3 && parts[1].equals(pod.uid())
                ? Optional.of(new Intent(parts[0], parts[1], parts[2]))
                : Optional.empty();
    }

    /**
     * Takes the intent off the pod as it was seen, which also fences any Binding made under it. The finalizer goes with
     * it, unless the pod is bound.
     */
    public static MetadataPatch removal(PodFacts pod) {
        MetadataPatch removal = pod.patch().at(pod.version()).remove(Set.of(KEY));
        return pod.hasFinalizer() && !pod.bound() ? removal.withoutFinalizer() : removal;
    }

    public String text() {
        return node + "," + uid + "," + nonce;
    }
}
