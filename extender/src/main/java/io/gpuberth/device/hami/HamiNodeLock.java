package io.gpuberth.device.hami;

import io.gpuberth.device.NodeLock;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;

/** {@code <time>,<namespace>,<pod>}. HAMi's plugins of every vendor share this one lock. */
enum HamiNodeLock implements NodeLock {
    INSTANCE;

    @Override
    public String key() {
        return "hami.io/mutex.lock";
    }

    @Override
    public String text(ObjectRef pod, Instant now) {
        return now.truncatedTo(ChronoUnit.SECONDS) + "," + pod.namespace() + "," + pod.name();
    }

    @Override
    public Optional<LockHolder> holder(NodeFacts node) {
        String[] parts = node.annotation(key()).split(",", -1);
        return parts.length == 3 && ObjectRef.isName(parts[1]) && ObjectRef.isName(parts[2])
                ? Optional.of(new LockHolder(ObjectRef.pod(parts[1], parts[2]), parts[0]))
                : Optional.empty();
    }
}
