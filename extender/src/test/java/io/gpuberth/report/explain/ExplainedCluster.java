package io.gpuberth.report.explain;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.InlineLoop;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.kube.file.Workloads;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Objects in memory, and what explain and the page say of them. */
final class ExplainedCluster {
    private static final Vendors VENDORS = Wiring.vendors(Settings.load(Map.of(), Map.of()));

    final List<ObjectNode> objects = new ArrayList<>();
    boolean preemption = true;
    LabelSelector scope = LabelSelector.EVERYTHING;

    static PodFixture share(String name, int mebibytes) {
        return PodFixture.pod(name, Keys.NVIDIA, 1).limit("nvidia.com/gpumem", mebibytes);
    }

    /** A share that runs on a card of a node from {@link NodeFixture#nvidia}. */
    static PodFixture running(String name, String node, int card, int mebibytes) {
        return share(name, mebibytes)
                .spec("nodeName", node)
                .annotate("hami.io/vgpu-devices-allocated", "GPU-%s-%d,NVIDIA,%d,0:;".formatted(node, card, mebibytes));
    }

    ExplainedCluster add(NodeFixture node) {
        objects.add(node.build());
        return this;
    }

    ExplainedCluster add(PodFixture pod) {
        objects.add(pod.build());
        return this;
    }

    ExplainedCluster add(String yaml) {
        YamlFile.parse(yaml).forEach(object -> objects.add((ObjectNode) object));
        return this;
    }

    /** Sets fields of an object, given in YAML, at a JSON pointer. */
    ExplainedCluster edit(String name, String pointer, String yaml) {
        object(name).withObject(pointer).setAll((ObjectNode)
                YamlFile.parse(yaml).get(0));
        return this;
    }

    ObjectNode object(String name) {
        return objects.stream()
                .filter(each -> each.at("/metadata/name").asString().equals(name))
                .findFirst()
                .orElseThrow();
    }

    ExplainedCluster copy() {
        ExplainedCluster copy = new ExplainedCluster();
        objects.forEach(each -> copy.objects.add(each.deepCopy()));
        return copy;
    }

    Explanation explain(String pod) {
        return read().explain(pod);
    }

    ReadCluster read() {
        MemoryCluster stored = MemoryCluster.of(ClusterFile.objects(List.copyOf(copy().objects), VENDORS.facts()));
        InlineLoop loop = new InlineLoop(Instant.EPOCH);
        ClusterCache cache = new ClusterCache(
                stored,
                loop,
                VENDORS,
                new Policies(Strategy.BINPACK, Strategy.BINPACK),
                Duration.ofSeconds(30),
                new ServedScope(scope, Set.of(PodSpec.DEFAULT_SCHEDULER)));
        cache.start();
        loop.drain();
        NodeEvaluator evaluator = new NodeEvaluator(cache, loop, Duration.ofDays(1));
        return new ReadCluster(
                stored, cache, evaluator, new Explainer(cache, evaluator, Set.of(), Instant.MIN, preemption));
    }

    record ReadCluster(MemoryCluster stored, ClusterCache cache, NodeEvaluator evaluator, Explainer explainer) {
        JsonNode manifest(String pod) {
            return stored.find(ObjectRef.pod("default", pod)).orElseThrow();
        }

        Explanation explain(String pod) {
            return explainer.explain(manifest(pod), cache.allViews(), 3);
        }

        String listedReason(String pod) {
            return PendingPod.describe(PendingPod.pods(cache), cache, explainer).stream()
                    .filter(each -> each.name().equals(pod))
                    .findFirst()
                    .orElseThrow()
                    .reason();
        }

        List<Explanation> explainFile(List<JsonNode> documents) {
            Workloads workloads = ClusterFile.workloads(documents, "default", VENDORS.facts());
            return new WorkloadTrial(explainer, cache.allViews(), 3, workloads.volumeClaims()::contains)
                    .explain(workloads);
        }
    }
}
