package io.gpuberth.fuzz;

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

/**
 * The CPU time of the whole preempt verb on 100 full nodes. Each argument is a case, as
 * {@code KIND:PODS:WANTED:BUDGETS}. The kind is {@code shares} (on 8 cards) or {@code partitions} (one for each pod), and the
 * new pod wants that many halves of one card, or partitions.
 */
final class PreemptBenchmark {
    private static final int NODES = 100;
    private static final int CARD = 80;
    private static final long NANOS_PER_CASE = 1_500_000_000L;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private PreemptBenchmark() {}

    public static void main(String[] cases) {
        for (String each : cases) {
            List<String> parts = List.of(each.split(":", -1));
            int[] numbers = parts.stream().skip(1).mapToInt(Integer::parseInt).toArray();
            System.out.println(each + " " + run(parts.get(0).equals("shares"), numbers[0], numbers[1], numbers[2]));
        }
    }

    private static String run(boolean shares, int pods, int wanted, int budgets) {
        Random random = new Random(1);
        List<JsonNode> objects = new ArrayList<>();
        PodFixture urgent = shares
                ? PodFixture.pod("urgent", Keys.GPU_MEM, CARD * wanted / 2)
                : PodFixture.pod("urgent", "amd.com/gpu", wanted);
        ObjectNode request =
                Json.object().set("Pod", urgent.spec("priority", 100).build());
        for (int n = 0; n < NODES; n++) {
            String node = "n" + n;
            objects.add((shares ? NodeFixture.gpushare(node, 8, CARD) : partitioned(node, pods)).build());
            request.withArray("/NodeNameToMetaVictims/" + node + "/Pods");
            for (int i = 0; i < pods; i++) {
                String name = node + "-" + i;
                PodFixture pod = shares
                        ? PodFixture.placedByGpushare(name, node, i % 8, CARD * 8 / pods)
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

    private static String time(Bench bench, byte[] body) {
        long start = THREADS.getCurrentThreadCpuTime();
        List<String> victims = bench.preempt(body).findValuesAsString("UID");
        long end = THREADS.getCurrentThreadCpuTime();
        long first = end - start;
        long best = first;
        while (end - start < NANOS_PER_CASE) {
            long before = end;
            bench.preempt(body);
            end = THREADS.getCurrentThreadCpuTime();
            best = Math.min(best, end - before);
        }
        return "first %.1f ms, best %.1f ms, %d victims with hash %08x"
                .formatted(first / 1e6, best / 1e6, victims.size(), victims.hashCode());
    }
}
