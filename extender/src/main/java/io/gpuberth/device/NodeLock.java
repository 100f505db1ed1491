package io.gpuberth.device;

import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.time.Instant;
import java.util.Optional;

/** The format of a node annotation by which plugins learn which pod they are serving. */
public interface NodeLock {
    /** Makes every write of the lock change the Node, even one that repeats the last. */
    String NONCE = "gpuberth.io/lock-nonce";

    /** @param since a timestamp, as the lock gives it */
    record LockHolder(ObjectRef pod, String since) {}

    String key();

    String text(ObjectRef pod, Instant now);

    /** Empty when the node has no lock, or one that names no pod. */
    Optional<LockHolder> holder(NodeFacts node);

    /** Whether a plugin may yet need a lock that names this pod. */
    static boolean neededBy(PodFacts pod, String node) {
        return pod.bound()
                ? pod.node().equals(node) && !pod.reported()
                : Intent.of(pod).filter(intent -> intent.node().equals(node)).isPresent();
    }
}
