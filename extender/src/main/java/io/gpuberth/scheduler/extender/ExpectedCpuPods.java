package io.gpuberth.scheduler.extender;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Host;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Pods without devices that were scored, and that the watch does not show bound yet. The scheduler binds them itself and
 * starts on the next at once, so a whole burst would be sent to one node. Each is taken to go to its cheapest node: a
 * wrong guess only skews a ranking. Safe on any thread.
 */
final class ExpectedCpuPods {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int MAX_REMEMBERED = 1_000;

    private record ExpectedCpuPod(ObjectRef pod, String node, Host request) {}

    private final ClusterCache cache;
    private final Map<String, ExpectedCpuPod> byUid;

    ExpectedCpuPods(ClusterCache cache, Ticker clock) {
        this.cache = cache;
        this.byUid = Caffeine.newBuilder()
                .maximumSize(MAX_REMEMBERED)
                .expireAfterWrite(PATIENCE)
                .ticker(clock)
                .executor(Runnable::run)
                .<String, ExpectedCpuPod>build()
                .asMap();
    }

    void expect(PodInfo pod, String node) {
        byUid.put(
                pod.uid(),
                new ExpectedCpuPod(pod.facts().ref(), node, pod.demand().host()));
    }

    /** By node, what the pods other than this one request. */
    Map<String, Host> requestsBesides(PodInfo scored) {
        byUid.remove(scored.uid());
        Map<String, Host> requests = new HashMap<>();
        byUid.forEach((uid, expected) -> {
            PodInfo watched = cache.pod(expected.pod(), uid);
            if (watched != null && watched.facts().bound()) {
                byUid.remove(uid);
            } else {
                requests.merge(expected.node(), expected.request(), Host::plus);
            }
        });
        return requests;
    }
}
