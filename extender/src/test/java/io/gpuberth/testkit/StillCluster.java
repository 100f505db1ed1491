package io.gpuberth.testkit;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.Declarations;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.InlineLoop;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** An inventory of objects in memory, on the caller's thread. No time passes, so nothing in the background runs. */
public final class StillCluster {
    private final MemoryCluster cluster = new MemoryCluster(false);
    private final InlineLoop loop = new InlineLoop(Instant.EPOCH);
    private final ClusterCache cache;

    public StillCluster() {
        this(Stream.concat(
                        Declarations.vendors(Json.MAPPER.missingNode()).stream(),
                        Stream.of(new GpuShareVendor(NvidiaResources::includes)))
                .toList());
    }

    public StillCluster(List<Vendor> vendors) {
        cache = new ClusterCache(
                cluster,
                loop,
                new Vendors(vendors),
                new Policies(Strategy.BINPACK, Strategy.BINPACK),
                Duration.ofSeconds(30),
                ServedScope.WHOLE_CLUSTER);
        cache.start();
        loop.drain();
    }

    public StillCluster node(NodeFixture node) {
        return put(node.build());
    }

    public StillCluster pod(String namespace, PodFixture pod, String phase) {
        ObjectNode object = in(namespace, pod.build());
        object.putObject("status").put("phase", phase).put("startTime", Instant.EPOCH.toString());
        return put(object);
    }

    /** The spec is in YAML. */
    public StillCluster quota(String namespace, String name, String spec) {
        ObjectNode quota = Json.object().put("kind", "ResourceQuota");
        quota.putObject("metadata").put("name", name);
        quota.set("spec", YamlFile.parse(spec).get(0));
        return put(in(namespace, quota));
    }

    public ClusterCache cache() {
        return cache;
    }

    public PodEvaluation evaluate(String namespace, PodFixture pod) {
        return new NodeEvaluator(cache, loop, Duration.ofSeconds(10))
                .evaluate(cache.vendors().pod(in(namespace, pod.build())));
    }

    /** Filter's answer for the node; empty when the pod fits. */
    public String refusal(String namespace, PodFixture pod, String node) {
        Refusal refusal = evaluate(namespace, pod).refusal(cache.view(node));
        return refusal == null ? "" : RefusalMessages.of(refusal);
    }

    private StillCluster put(ObjectNode object) {
        cluster.put(object);
        loop.drain();
        return this;
    }

    private static ObjectNode in(String namespace, ObjectNode object) {
        object.withObjectProperty("metadata").put("namespace", namespace);
        return object;
    }
}
