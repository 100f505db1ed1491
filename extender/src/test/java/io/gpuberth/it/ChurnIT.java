package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.LoadBalancer;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.RestApi;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Three replicas behind one address under constant load, while two of them take turns to be killed. */
@EnabledIfSystemProperty(named = ChurnIT.MINUTES, matches = ".+", disabledReason = "runs only with -Dchurn.minutes=N")
class ChurnIT {
    static final String MINUTES = "churn.minutes";

    private static final Duration KILL_EVERY = Duration.ofSeconds(20);
    private static final Duration POD_EVERY = Duration.ofMillis(250);
    private static final double MEBIBYTE = 1 << 20;
    private static final double LEVEL_WITHIN = 1.05;

    @Test
    void leavesNothingWrongStuckOrGrowing() throws Exception {
        int minutes = Integer.getInteger(MINUTES, 0);
        assertThat(minutes).as("-D" + MINUTES + ", a whole number").isPositive();
        try (var plane = ControlPlane.start();
                var kubelets = new Kubelets(plane);
                var survivor = BerthProcess.launch(plane.kubeconfig());
                var second = BerthProcess.launch(plane.kubeconfig());
                var third = BerthProcess.launch(plane.kubeconfig());
                var balancer =
                        new LoadBalancer(List.of(survivor.awaitReady(), second.awaitReady(), third.awaitReady()))) {
            var load = new ChurnLoad(plane.api(), kubelets);
            kubelets.setLag(Duration.ofMillis(200));
            plane.startScheduler(BerthProcess.schedulerConfig(balancer.url()));

            var heap = new ArrayList<Double>();
            long kills = Duration.ofMinutes(minutes).dividedBy(KILL_EVERY);
            Instant started = Instant.now();
            for (int round = 1; round <= kills; round++) {
                churn(load);
                BerthProcess victim = round % 2 == 0 ? second : third;
                assertThat(victim.isReady())
                        .as("the replica to kill is serving; on a machine too busy to restart it, kills prove nothing")
                        .isTrue();
                victim.restart();
                heap.add(liveHeap(survivor));
                System.out.printf(
                        Locale.ROOT,
                        "churn: %4d s, %5d pods created, %5d ran, heap after GC %.2f MiB%n",
                        Duration.between(started, Instant.now()).toSeconds(),
                        load.created(),
                        load.ran(),
                        heap.get(round - 1));
                assertThat(kubelets.problems()).isEmpty();
            }

            Instant stopped = Instant.now();
            await("the cluster settles")
                    .atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofSeconds(1))
                    .untilAsserted(() -> assertSettled(plane.api()));
            System.out.printf(
                    Locale.ROOT,
                    "churn: %d kills, %d calls lost, %d of %d pods ran, settled in %d s%n",
                    kills,
                    balancer.lost(),
                    load.ran(),
                    load.created(),
                    Duration.between(stopped, Instant.now()).toSeconds());
            assertThat(kubelets.problems()).isEmpty();
            assertLevel(heap);
        }
    }

    private static void churn(ChurnLoad load) throws InterruptedException {
        Instant end = Instant.now().plus(KILL_EVERY);
        for (Instant due = Instant.now(); due.isBefore(end) && Instant.now().isBefore(end); due = due.plus(POD_EVERY)) {
            Thread.sleep(Math.max(0, Duration.between(Instant.now(), due).toMillis()));
            load.step();
        }
    }

    private static void assertSettled(RestApi api) {
        assertThat(api.list(ChurnLoad.PODS)).isNotEmpty().allSatisfy(pod -> {
            assertThat(Manifests.phase(pod)).isEqualTo("Running");
            assertThat(pod.path("metadata").has("deletionTimestamp")).isFalse();
            assertThat(Manifests.annotation(pod, Keys.INTENT)).isEmpty();
            assertThat(Manifests.annotation(pod, Keys.BIND_PHASE)).isIn("", "success");
        });
        assertThat(api.list("/api/v1/nodes"))
                .extracting(node -> Manifests.annotation(node, Keys.NODE_LOCK))
                .containsOnly("");
    }

    /** The first third is left out: there classes load and caches fill. */
    private static void assertLevel(List<Double> heap) {
        int third = heap.size() / 3;
        double middle = mean(heap.subList(third, 2 * third));
        double last = mean(heap.subList(2 * third, heap.size()));
        System.out.printf(
                Locale.ROOT, "churn: mean heap %.2f MiB in the middle third, %.2f MiB in the last%n", middle, last);
        assertThat(last).isLessThan(middle * LEVEL_WITHIN);
    }

    private static double mean(List<Double> values) {
        return values.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
    }

    /** The histogram collects garbage first, and ends with the total of what is left. */
    private static double liveHeap(BerthProcess replica) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        String histogram = ChildProcess.run(
                        List.of(jcmd, String.valueOf(replica.process().pid()), "GC.class_histogram"), "")
                .strip();
        return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1)) / MEBIBYTE;
    }
}
