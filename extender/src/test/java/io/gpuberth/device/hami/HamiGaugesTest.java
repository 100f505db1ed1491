package io.gpuberth.device.hami;

import static io.gpuberth.testkit.Keys.NVIDIA;
import static io.gpuberth.testkit.Keys.NVIDIA_ALLOCATED;
import static io.gpuberth.testkit.Keys.NVIDIA_CORES;
import static io.gpuberth.testkit.Keys.NVIDIA_MEMORY;
import static io.gpuberth.testkit.PodFixture.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.server.metrics.Metrics;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class HamiGaugesTest {
    private final StillCluster cluster = new StillCluster();

    @Test
    void aSharedCardHasEverySeriesInBothSpellings() throws IOException {
        cluster.node(NodeFixture.plain("n")
                        .resource(NVIDIA, 10)
                        .annotate(Keys.NVIDIA_REGISTER, "a,10,4,100,T4,0,true,5,hami-core:"))
                .pod(
                        "team",
                        pod("p", NVIDIA, 1)
                                .limit(NVIDIA_MEMORY, 1)
                                .limit(NVIDIA_CORES, 30)
                                .container("second")
                                .limit(NVIDIA, 1)
                                .limit(NVIDIA_MEMORY, 2)
                                .spec("nodeName", "n")
                                .annotate(NVIDIA_ALLOCATED, "a,NVIDIA,1,30:;a,NVIDIA,2,0:;"),
                        "Running")
                .quota("team", "loose", "hard: {limits.nvidia.com/gpumem: 9}")
                .quota("team", "tight", "hard: {limits.nvidia.com/gpumem: 8}");

        assertThat(scrape()).containsExactlyInAnyOrderElementsOf("""
                hami_gpu_memory_limit_bytes{device_index=5,device_type=T4,device_uuid=a,node=n} 4194304.0
                hami_gpu_core_limit_ratio{device_index=5,device_type=T4,device_uuid=a,node=n} 100.0
                hami_gpu_shared_count{device_index=5,device_type=T4,device_uuid=a,node=n} 2.0
                hami_gpu_core_allocated_ratio{device_index=5,device_type=T4,device_uuid=a,node=n} 30.0
                hami_gpu_memory_allocated_bytes{device_cores=100,device_index=5,device_type=T4,device_uuid=a,node=n} 3145728.0
                hami_node_gpu_overview{device_cores=100,device_index=5,device_memory_limit=4,device_type=T4,device_uuid=a,node=n} 3145728.0
                hami_node_gpu_memory_allocated_ratio{device_index=5,device_type=T4,device_uuid=a,node=n} 0.75
                hami_vgpu_memory_allocated_bytes{container_index=0,device_uuid=a,namespace=team,node=n,pod=p} 3145728.0
                hami_vgpu_core_allocated_ratio{container_index=0,device_uuid=a,namespace=team,node=n,pod=p} 30.0
                hami_resource_quota_used{limit=8,namespace=team,quota_name=nvidia.com/gpumem} 3.0
                hami_resource_quota_used{limit=0,namespace=team,quota_name=nvidia.com/gpucores} 30.0
                hami_resource_quota_limit{namespace=team,quota_name=nvidia.com/gpumem} 8.0
                GPUDeviceMemoryLimit{deviceidx=5,devicetype=T4,deviceuuid=a,nodeid=n} 4194304.0
                GPUDeviceCoreLimit{deviceidx=5,devicetype=T4,deviceuuid=a,nodeid=n} 100.0
                GPUDeviceSharedNum{deviceidx=5,devicetype=T4,deviceuuid=a,nodeid=n} 2.0
                GPUDeviceCoreAllocated{deviceidx=5,devicetype=T4,deviceuuid=a,nodeid=n} 30.0
                GPUDeviceMemoryAllocated{devicecores=100,deviceidx=5,devicetype=T4,deviceuuid=a,nodeid=n} 3145728.0
                nodeGPUOverview{devicecores=100,deviceidx=5,devicememorylimit=4,devicetype=T4,deviceuuid=a,nodeid=n} 3145728.0
                nodeGPUMemoryPercentage{deviceidx=5,deviceuuid=a,nodeid=n} 0.75
                vGPUMemoryAllocated{containeridx=0,deviceuuid=a,nodename=n,podname=p,podnamespace=team} 3145728.0
                vGPUCoreAllocated{containeridx=0,deviceuuid=a,nodename=n,podname=p,podnamespace=team} 30.0
                QuotaUsed{limit=8,quotaName=nvidia.com/gpumem,quotanamespace=team} 3.0
                QuotaUsed{limit=0,quotaName=nvidia.com/gpucores,quotanamespace=team} 30.0
                """.lines().toList());
    }

    @Test
    void aTakenBirenCardIsWhollyAllocated() throws IOException {
        cluster.node(NodeFixture.biren("n", 2)).pod("team", PodFixture.placedByHami("p", "n", "card_1"), "Running");

        assertThat(scrape())
                .contains(
                        "nodeGPUMemoryPercentage{deviceidx=0,deviceuuid=card_0,nodeid=n} 0.0",
                        "nodeGPUMemoryPercentage{deviceidx=1,deviceuuid=card_1,nodeid=n} 1.0",
                        "GPUDeviceCoreLimit{deviceidx=1,devicetype=Biren166M,deviceuuid=card_1,nodeid=n} 100.0");
    }

    @Test
    void nodesThatHamiWouldNotKnowHaveNoSeries() throws IOException {
        cluster.node(NodeFixture.gpushare("share", 2, 16))
                .node(NodeFixture.plain("own-plugin").resource(NVIDIA, 8))
                .node(NodeFixture.nvidia("broken", 1, 100).annotate(Keys.NVIDIA_REGISTER, "[{"));

        assertThat(scrape()).isEmpty();
    }

    /** The series with the label {@code zone="vGPU"}, without that label and without quotes. */
    private List<String> scrape() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Metrics metrics = new Metrics()) {
            metrics.add(gauges -> new HamiGauges().addGauges(cluster.cache(), gauges));
            metrics.scrape(out);
        }
        return out.toString(UTF_8)
                .lines()
                .filter(line -> line.contains(",zone=\"vGPU\""))
                .map(line -> line.replace(",zone=\"vGPU\"", "").replace("\"", ""))
                .toList();
    }
}
