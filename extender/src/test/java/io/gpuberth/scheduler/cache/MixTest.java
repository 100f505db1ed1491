package io.gpuberth.scheduler.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.Vendors;
import io.gpuberth.device.gpushare.GpuShareVendor;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.kube.ThreadLoop;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** The mix follows the cluster's bound pods, as seen in the card that least-waste picks for a pod of 5 GiB. */
class MixTest {
    private static final String TIGHTEST = "0";
    private static final String LEAVES_ROOM_FOR_SIXES = "1";

    private final ThreadLoop loop = new ThreadLoop();
    private final MemoryCluster cluster = new MemoryCluster(true);
    private final Vendors vendors = new Vendors(List.of(new GpuShareVendor(NvidiaResources::includes)));

    @AfterEach
    void stop() {
        loop.close();
    }

    @Test
    void boundPodsEnterTheMixAndFinishedOnesLeaveIt() {
        cluster.put(NodeFixture.gpushare("node", 2, 16).build());
        cluster.put(NodeFixture.gpushare("elsewhere", 16, 16).build());
        cluster.put(PodFixture.placedByGpushare("leaves-6", "node", 0, 10).build());
        cluster.put(PodFixture.placedByGpushare("leaves-11", "node", 1, 5).build());
        ClusterCache cache = started();
        assertThat(chosenCard(cache)).isEqualTo(TIGHTEST);

        List<ObjectNode> sixes = IntStream.range(0, 32)
                .mapToObj(i -> PodFixture.placedByGpushare("six-" + i, "elsewhere", i / 2, 6)
                        .build())
                .toList();
        sixes.forEach(cluster::put);
        await().until(() -> chosenCard(cache).equals(LEAVES_ROOM_FOR_SIXES));
        assertThat(chosenCard(started())).as("a fresh replica").isEqualTo(LEAVES_ROOM_FOR_SIXES);

        sixes.forEach(pod -> {
            pod.putObject("status").put("phase", "Succeeded");
            cluster.put(pod);
        });
        await().until(() -> chosenCard(cache).equals(TIGHTEST));
    }

    private ClusterCache started() {
        Policies policies = new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE);
        ClusterCache cache =
                new ClusterCache(cluster, loop, vendors, policies, Duration.ofMinutes(5), ServedScope.WHOLE_CLUSTER);
        cache.start();
        await().until(() -> CompletableFuture.supplyAsync(cache::settled, loop).get());
        return cache;
    }

    private String chosenCard(ClusterCache cache) {
        Demand demand =
                vendors.pod(PodFixture.pod("new", Keys.GPU_MEM, 5).build()).demand();
        Allocation allocation =
                (Allocation) cache.policies().place(cache.view("node").offered(), demand);
        return allocation.grants().get(0).device();
    }
}
