package io.gpuberth.benchmark;

import io.gpuberth.fuzz.Bench;
import io.gpuberth.input.Json;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The CPU time of the whole preempt verb on 100 full nodes, in memory, as a table for docs/performance.md. */
final class PreemptBenchmark {
    private static final int NODES = 100;
    private static final int CARD_GIB = 80;
    private static final long NANOS_PER_CASE = 2_000_000_000L;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private PreemptBenchmark() {}

    public static void main(String[] arguments) {
        System.out.println("| On each node | CPU time of a call, ms |\n|---|---|");
        print("80 gpushare pods, for a pod that needs a whole card", measure(true, 80, CARD_GIB, 0));
        print("The same, with 1,000 disruption budgets in the cluster", measure(true, 80, CARD_GIB, 1000));
        print("64 AMD partitions, for a pod that needs 8", measure(false, 64, 8, 0));
    }

    private static void print(String description, MedianAndRange millis) {
        System.out.println("| " + description + " | " + millis + " |");
    }

    /** Each node has this many pods: on 8 shared cards, or else on one partition each. */
    private static MedianAndRange measure(boolean shares, int pods, int wanted, int budgets) {
        Random random = new Random(1);
        List<JsonNode> objects = new ArrayList<>();
        PodFixture urgent = shares
                ? PodFixture.pod("urgent", Keys.GPU_MEM, wanted)
                : PodFixture.pod("urgent", "amd.com/gpu", wanted);
        ObjectNode request =
                Json.object().set("Pod", urgent.spec("priority", 100).build());
        for (int n = 0; n < NODES; n++) {
            String node = "n" + n;
            objects.add((shares ? NodeFixture.gpushare(node, 8, CARD_GIB) : partitioned(node, pods)).build());
            request.withArray("/NodeNameToMetaVictims/" + node + "/Pods");
            for (int i = 0; i < pods; i++) {
                String name = node + "-" + i;
                PodFixture pod = shares
                        ? PodFixture.placedByGpushare(name, node, i % 8, CARD_GIB * 8 / pods)
                                .annotate(Keys.SHARE_ASSIGNED, "true")
                        : PodFixture.pod(name, "amd.com/gpu", 1).spec("nodeName", node);
                ObjectNode built = pod.spec("priority", random.nextInt(3))
                        .label("app", "a" + random.nextInt(Math.max(1, budgets)))
                        .build();
                built.withObjectProperty("metadata").put("uid", name).put("namespace", "default");
                built.putObject("status").put("phase", "Running");
                objects.add(built);
            }
        }
        for (int i = 0; i < budgets; i++) {
            ObjectNode budget = Json.object().put("kind", "PodDisruptionBudget");
            budget.putObject("metadata").put("namespace", "default").put("name", "a" + i);
            budget.withObject("/spec/selector/matchLabels").put("app", "a" + i);
            budget.putObject("status").put("disruptionsAllowed", i % 3);
            objects.add(budget);
        }
        return time(new Bench(objects), Json.MAPPER.writeValueAsBytes(request));
    }

    private static NodeFixture partitioned(String name, int partitions) {
        return NodeFixture.plain(name)
                .resource("amd.com/gpu", partitions)
                .label("amd.com/gpu.device-id", "74a1")
                .label("amd.com/gpu.product-name", "AMD_Instinct_MI300X_OAM");
    }

    private static MedianAndRange time(Bench replica, byte[] request) {
        List<Double> millis = new ArrayList<>();
        long end = THREADS.getCurrentThreadCpuTime() + NANOS_PER_CASE;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            long start = THREADS.getCurrentThreadCpuTime();
            JsonNode reply = replica.preempt(request);
            millis.add((THREADS.getCurrentThreadCpuTime() - start) / 1e6);
            if (reply.findValue("UID") == null) {
                throw new IllegalStateException("preempt chose no victim: " + reply);
            }
        }
        return MedianAndRange.of(millis);
    }
}
