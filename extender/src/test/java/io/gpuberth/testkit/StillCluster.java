package io.gpuberth.testkit;

import io.gpuberth.cluster.StillLoop;
import io.gpuberth.cluster.memory.MemoryCluster;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import io.gpuberth.vendor.gpushare.GpuShare;
import io.gpuberth.vendor.hami.Declarations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** An inventory of objects in memory, on the caller's thread. No time passes, so nothing in the background runs. */
public final class StillCluster {
    private final MemoryCluster cluster = new MemoryCluster(false);
    private final StillLoop loop = new StillLoop(Instant.EPOCH);
    private final Inventory inventory;

    public StillCluster() {
        this(Stream.concat(Declarations.vendors(Json.MAPPER.missingNode()).stream(), Stream.of(new GpuShare()))
                .toList());
    }

    public StillCluster(List<Vendor> vendors) {
        inventory = new Inventory(
                cluster,
                loop,
                new Vendors(vendors),
                new Policies(Strategy.BINPACK, Strategy.BINPACK),
                Duration.ofSeconds(30));
        inventory.start();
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

    public Inventory inventory() {
        return inventory;
    }

    /** Filter's answer for the node; empty when the pod fits. */
    public String refusal(String namespace, PodFixture pod, String node) {
        KnownPod known = inventory.vendors().pod(in(namespace, pod.build()));
        Refusal refusal =
                new Judge(inventory, loop, Duration.ofSeconds(10)).hear(known).refusal(inventory.slot(node));
        return refusal == null ? "" : Messages.of(refusal);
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
