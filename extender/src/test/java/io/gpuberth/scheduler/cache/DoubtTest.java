package io.gpuberth.scheduler.cache;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.ThreadLoop;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.StillCluster;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Berth cannot read, or fails on, never frees room. */
class DoubtTest {
    @ParameterizedTest
    @ValueSource(strings = {"1e1002", "plenty", "-1"})
    void aBoundPodWithAnOddQuantityKeepsItsCard(String quantity) {
        StillCluster cluster = new StillCluster()
                .node(NodeFixture.gpushare("n", 2, 16))
                .pod("default", placedByGpushare("odd", "n", 0, 10).limit("ephemeral-storage", quantity), "Running")
                .pod("default", placedByGpushare("plain", "n", 1, 10), "Running");

        assertThat(cluster.refusal("default", pod("p", Keys.GPU_MEM, 7), "n")).contains("not enough free memory");
        assertThat(cluster.refusal("default", pod("p", Keys.GPU_MEM, 6), "n")).isEmpty();
    }

    @Test
    void aQuotaThatCannotBeReadAllowsNothing() {
        StillCluster cluster = new StillCluster()
                .node(NodeFixture.nvidia("n", 1, 8000))
                .quota("team", "q", "hard: {limits.nvidia.com/gpumem: plenty}");

        assertThat(cluster.refusal("team", pod("p", Keys.NVIDIA, 1), "n")).contains("quota");
    }

    @Test
    void aPodWithNoRecordOnAnUnknownNodeIsChargedItsLimits() {
        StillCluster cluster = new StillCluster()
                .node(NodeFixture.nvidia("n", 1, 8000))
                .pod(
                        "team",
                        pod("far", Keys.NVIDIA, 2)
                                .limit(Keys.NVIDIA_MEMORY, 2000)
                                .spec("nodeName", "far"),
                        "Running")
                .quota("team", "q", "hard: {limits.nvidia.com/gpumem: 5k}");

        assertThat(cluster.refusal("team", pod("p", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 1001), "n"))
                .contains("quota");
    }

    @Test
    void aWholeCardStaysChargedWhileItsNodesListCannotBeRead() {
        StillCluster cluster = new StillCluster()
                .node(NodeFixture.nvidia("n", 1, 8000))
                .node(NodeFixture.nvidia("other", 1, 8000))
                .quota("team", "q", "hard: {limits.nvidia.com/gpumem: 9k}")
                .pod(
                        "team",
                        pod("whole", Keys.NVIDIA, 1)
                                .spec("nodeName", "n")
                                .annotate(Keys.NVIDIA_ALLOCATED, "GPU-n-0,NVIDIA,8000,100:;"),
                        "Running")
                .node(NodeFixture.nvidia("n", 1, 8000).annotate(Keys.NVIDIA_REGISTER, "[{"));

        assertThat(cluster.refusal("team", pod("p", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 1001), "other"))
                .contains("quota");
    }

    @Test
    void aFaultOnOneNodeClosesThatNodeAlone() {
        StillCluster cluster = new StillCluster(List.of(failingOn("cursed")))
                .node(NodeFixture.gpushare("cursed", 2, 16))
                .node(NodeFixture.gpushare("well", 2, 16));

        assertThat(cluster.refusal("default", pod("p", Keys.GPU_MEM, 1), "cursed"))
                .contains("internal fault");
        assertThat(cluster.refusal("default", pod("p", Keys.GPU_MEM, 1), "well"))
                .isEmpty();
    }

    @Test
    void aFaultOnABoundPodChargesItAWholeCard() {
        StillCluster cluster = new StillCluster(List.of(failingOn("cursed")))
                .node(NodeFixture.gpushare("n", 1, 16))
                .pod("default", placedByGpushare("cursed", "n", 0, 1), "Running");

        assertThat(cluster.refusal("default", pod("p", Keys.GPU_MEM, 1), "n")).isNotEmpty();
    }

    @Test
    void anyOtherFaultOnTheLoopEndsReadiness() throws InterruptedException {
        try (ThreadLoop loop = new ThreadLoop()) {
            ClusterCache cache = new ClusterCache(
                    new MemoryCluster(false),
                    loop,
                    new Vendors(List.of(new GpuShareVendor(NvidiaResources::includes))),
                    new Policies(Strategy.BINPACK, Strategy.BINPACK),
                    Duration.ofDays(1),
                    ServedScope.WHOLE_CLUSTER);
            cache.start();
            await().until(() -> cache.watches().unready().isEmpty());

            loop.execute(() -> {
                throw new IllegalStateException("thrown by the test");
            });

            assertThat(loop.failsWithin(Duration.ofMinutes(1))).isTrue();
            assertThat(cache.watches().unready()).get().asString().contains("internal fault");
        }
    }

    /** gpushare, with a bug that a pod or node of this name sets off. */
    private static Vendor failingOn(String name) {
        Vendor real = new GpuShareVendor(NvidiaResources::includes);
        return (Vendor) Proxy.newProxyInstance(
                Vendor.class.getClassLoader(), new Class<?>[] {Vendor.class}, (proxy, method, arguments) -> {
                    Object first = arguments == null ? null : arguments[0];
                    if ((first instanceof NodeFacts node && node.name().equals(name))
                            || (first instanceof PodFacts pod && pod.name().equals(name))) {
                        throw new IllegalStateException("thrown by the test");
                    }
                    return method.getName().equals("equals")
                            ? Proxy.isProxyClass(first.getClass())
                            : method.invoke(real, arguments);
                });
    }
}
