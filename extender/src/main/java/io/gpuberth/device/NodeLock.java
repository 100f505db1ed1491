package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;

/** The node annotation by which HAMi's plugins, of every vendor, learn which pod they are serving. */
public final class NodeLock {
    public static final String KEY = "hami.io/mutex.lock";
    /** Makes every write of the lock change the Node, even one that repeats the last. */
    public static final String NONCE = "gpuberth.io/lock-nonce";

    private NodeLock() {}

    public static Map<String, String> annotations(ObjectRef pod, Instant now, String nonce) {
        return Map.of(
                KEY, now.truncatedTo(ChronoUnit.SECONDS) + "," + pod.namespace() + "," + pod.name(), NONCE, nonce);
    }

    /** The pod that the node's lock names; empty when there is no lock or it names none. */
    public static Optional<ObjectRef> holder(NodeFacts node) {
        String[] parts = node.annotation(KEY).split(",", -1);
        return parts.length == 3 && ObjectRef.isName(parts[1]) && ObjectRef.isName(parts[2])
                ? Optional.of(ObjectRef.pod(parts[1], parts[2]))
                : Optional.empty();
    }

    /** Whether a plugin may yet need a lock that names this pod. */
    public static boolean neededBy(PodFacts pod, String node) {
        return pod.bound()
                ? pod.node().equals(node) && !pod.reported()
                : Intent.of(pod).filter(intent -> intent.node().equals(node)).isPresent();
    }
}
