package io.gpuberth.report.explain;

import static io.gpuberth.report.explain.ExplainedCluster.running;
import static io.gpuberth.report.explain.ExplainedCluster.share;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.Explanation.RemedyKind;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Follows every remedy on random clusters, by editing their objects and reading them anew. */
class RemediesPropertyTest {
    private static final int SEEDS = Integer.getInteger("remedy.seeds", 150);

    @Test
    void aPodFitsTheNamedNodeOnceARemedyIsFollowed() {
        Set<RemedyKind> seen = EnumSet.noneOf(RemedyKind.class);
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed * 7919L);
            ExplainedCluster cluster = cluster(random).add(waiting(random));
            ExplainedCluster.ReadCluster read = cluster.read();
            Explanation explanation = read.explain("p");

            assertThat(explanation.summary()).as("seed %d", seed).containsIgnoringCase(read.listedReason("p"));
            assertThat(explanation.verdict().isGood())
                    .as("seed %d: %s", seed, explanation.summary())
                    .isEqualTo(!nodesThatTake(read).isEmpty());
            for (Remedy remedy : explanation.remedies()) {
                seen.add(remedy.kind());
                ExplainedCluster followed = cluster.copy();
                remedy.steps().forEach(step -> follow(step, followed, followed.object("p")));
                assertThat(nodesThatTake(followed.read()))
                        .as("seed %d: %s", seed, remedy.message())
                        .contains(remedy.node());
            }

            ExplainedCluster emptied = cluster.copy();
            emptied.objects.removeIf(each -> each.at("/spec/nodeName").isString());
            // Nobody is told to end the pods that the pod asks to join.
            if (!explanation.verdict().isGood()
                    && !explanation.annotations().containsKey(AffinitySelectors.AFFINITY)
                    && !nodesThatTake(emptied.read()).isEmpty()) {
                assertThat(explanation.remedies())
                        .as("seed %d: some pods' end would do", seed)
                        .anyMatch(remedy -> remedy.kind() == RemedyKind.PODS_ENDING);
            }
        }
        assertThat(seen)
                .containsExactlyInAnyOrder(
                        RemedyKind.SMALLER_REQUEST,
                        RemedyKind.FEWER_CONSTRAINTS,
                        RemedyKind.QUOTA,
                        RemedyKind.PODS_ENDING,
                        RemedyKind.OUTSIDE_BERTH,
                        RemedyKind.SEVERAL_CHANGES);
    }

    @Test
    void everyReplicaFitsOnceARemedyIsFollowed() {
        int followedRemedies = 0;
        for (int seed = 0; seed < SEEDS / 2; seed++) {
            Random random = new Random(seed * 7919L);
            ExplainedCluster cluster = cluster(random);
            ObjectNode deployment = Json.object().put("kind", "Deployment");
            deployment.putObject("metadata").put("name", "d");
            deployment
                    .putObject("spec")
                    .put("replicas", 2 + random.nextInt(4))
                    .set("template", waiting(random).build());

            for (Remedy remedy : cluster.read()
                    .explainFile(List.of(deployment.deepCopy()))
                    .get(0)
                    .remedies()) {
                followedRemedies++;
                ExplainedCluster followed = cluster.copy();
                ObjectNode edited = deployment.deepCopy();
                followed.objects.add(edited);
                remedy.steps().forEach(step -> follow(step, followed, edited.withObject("/spec/template")));
                followed.objects.remove(edited);
                assertThat(followed.read().explainFile(List.of(edited)).get(0).verdict())
                        .as("seed %d: %s", seed, remedy.message())
                        .isEqualTo(Explanation.PodVerdict.FITS);
            }
        }
        assertThat(followedRemedies).isGreaterThan(SEEDS / 4);
    }

    /** By filter's own answer and the scheduler's rules, without any of explain's code. */
    private static List<String> nodesThatTake(ExplainedCluster.ReadCluster cluster) {
        JsonNode manifest = cluster.manifest("p");
        PodInfo pod = cluster.cache().vendors().pod(manifest);
        return cluster.cache().views().stream()
                .filter(node -> node.facts().ready()
                        && new NodeMatcher(manifest.path("spec")).matches(node.facts())
                        && node.lacking(pod).isEmpty()
                        && cluster.evaluator().evaluate(pod).refusal(node) == null)
                .map(NodeView::name)
                .toList();
    }

    private static void follow(RemedyStep step, ExplainedCluster cluster, ObjectNode pod) {
        String target = step.target();
        ObjectNode spec = pod.withObject("/spec");
        switch (step.action()) {
            case SET_LIMIT ->
                spec.path("containers").forEach(container -> {
                    ObjectNode limits = (ObjectNode) container.at("/resources/limits");
                    limits.put(
                            target, Math.min(limits.path(target).asLong(Long.MAX_VALUE), Long.parseLong(step.value())));
                });
            case SET_REQUEST ->
                spec.withObject("/containers/0/resources/limits").put(target, step.value());
            case DROP_ANNOTATION -> pod.withObject("/metadata/annotations").remove(target);
            case TOLERATE ->
                spec.withArray("/tolerations").addObject().put("key", target).put("operator", "Exists");
            case DROP_NODE_SELECTOR -> spec.remove("nodeSelector");
            case UNCORDON -> cluster.edit(target, "/spec", "unschedulable: false");
            case END_POD -> cluster.objects.remove(cluster.object(target.split("/", -1)[1]));
            case RAISE_QUOTA ->
                cluster.object(target.split(" ", -1)[0])
                        .withObject("/spec/hard")
                        .put(target.split(" ", -1)[1], step.value());
            case SET_REPLICAS -> cluster.edit("d", "/spec", "replicas: " + step.value());
            case DROP_NODE_AFFINITY, ADVERTISE -> throw new AssertionError("nothing here calls for " + step);
        }
    }

    private static ExplainedCluster cluster(Random random) {
        ExplainedCluster cluster = new ExplainedCluster();
        for (int index = random.nextInt(3); index >= 0; index--) {
            String node = "n" + index;
            int cards = 1 + random.nextInt(3);
            int size = random.nextBoolean() ? 16_000 : 24_000;
            cluster.add(NodeFixture.nvidia(node, cards, size)
                    .resource("cpu", 16)
                    .resource("pods", random.nextInt(4) == 0 ? 3 : 100));
            switch (random.nextInt(10)) {
                case 0 -> cluster.edit(node, "/spec", "unschedulable: true");
                case 1, 2 -> cluster.edit(node, "/spec", "taints: [{key: team, effect: NoSchedule}]");
                case 3 ->
                    cluster.edit(node, "/status", "conditions: [{type: Ready, status: Unknown}]")
                            .edit(node, "/spec", "taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]");
                default -> {}
            }
            for (int pod = 0; pod < 2 * cards; pod++) {
                if (random.nextInt(4) > 0) {
                    String name = node + "-" + pod;
                    cluster.add(running(name, node, pod / 2, size / (2 + random.nextInt(3)))
                                    .limit("cpu", random.nextInt(3))
                                    .label("app", random.nextBoolean() ? "a" : "b"))
                            .edit(name, "/metadata", "namespace: " + (random.nextBoolean() ? "default" : "other"));
                }
            }
        }
        for (int quota = random.nextInt(3); quota > 0; quota--) {
            cluster.add("{kind: ResourceQuota, metadata: {name: q%d}, spec: {hard: {limits.nvidia.com/gpumem: %d}}}"
                    .formatted(quota, 4_000 * (1 + random.nextInt(8))));
        }
        return cluster;
    }

    private static PodFixture waiting(Random random) {
        PodFixture pod = random.nextInt(4) == 0
                ? PodFixture.pod("p", Keys.NVIDIA, 1 + random.nextInt(2))
                : share("p", 2_000 * (1 + random.nextInt(10)));
        pod.label("app", "a").limit("cpu", random.nextInt(5) == 0 ? 14 : 1);
        switch (random.nextInt(10)) {
            case 0 -> pod.annotate("gpuberth.io/use-devices", "GPU-n0-0");
            case 1 -> pod.annotate("nvidia.com/use-gputype", "H100");
            case 2 -> pod.annotate(AffinitySelectors.AFFINITY, random.nextBoolean() ? "app=a" : "app=b");
            case 3 -> pod.annotate(AffinitySelectors.ANTI_AFFINITY, "app");
            case 4 -> pod.onlyOn("n1");
            case 5 -> pod.container("second").limit(Keys.NVIDIA, 1).limit("nvidia.com/gpumem", 9_000);
            default -> {}
        }
        return pod;
    }
}
