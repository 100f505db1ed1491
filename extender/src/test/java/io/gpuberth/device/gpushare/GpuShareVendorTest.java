package io.gpuberth.device.gpushare;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.device.hami.NvidiaResources;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Device;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class GpuShareVendorTest {
    private final Vendors vendors = new Vendors(List.of(new GpuShareVendor(NvidiaResources::includes)));
    private final List<String> faults = new ArrayList<>();

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"0,2|0 2", "0, 2,|0 2", "0 2|0 2", "[0;2]|0 2", "1-3|1 2 3", "02|2", "0，1|0 1"})
    void unhealthyCardsAsPeopleTypeThem(String typed, String unhealthy) {
        Pool pool = node(64, 4, typed).pools().get(0);

        assertThat(pool.devices().stream()
                        .filter(card -> card.status() == Device.Status.UNHEALTHY)
                        .map(Device::id))
                .containsExactly(unhealthy.split(" "));
        assertThat(faults).isEmpty();
    }

    @Test
    void anUnreadableListClosesTheNodeAndIsNamed() {
        assertThat(node(64, 4, "0, two").pools().get(0).closed().reason()).isEqualTo(Reason.BAD_INVENTORY);
        assertThat(faults)
                .containsExactly(
                        "ConfigMap kube-system/unhealthy-gpu-n, key gpus: \"two\" is not a card index; write a list such as 0,2");
    }

    @ParameterizedTest
    @CsvSource({"282, 141, 1073741824", "32000, 16000, 1048576"})
    void theUnitFollowsFromTheSizeOfACard(int total, long size, long unit) {
        Pool pool = node(total, 2, "").pools().get(0);

        assertThat(pool.devices().get(1).capacity().memory()).isEqualTo(size);
        assertThat(pool.plugin().memoryUnitBytes()).isEqualTo(unit);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{}|{aliyun.com/gpu-mem: 4Gi}|write 4, or 4096 where",
                "{}|{aliyun.com/gpu-mem: 500m}|is not a whole number",
                "{}|{aliyun.com/gpu-mem: 4, aliyun.com/gpu-core.percentage: 30}|managed isolation",
                "{labels: {aliyun.com/gpu-count: '2'}}|{aliyun.com/gpu-mem: 4}|asks for several cards",
                "{annotations: {hami.io/node-scheduler-policy: dense}}|{aliyun.com/gpu-mem: 4}|\"dense\" is not one of",
                "{annotations: {gpuberth.io/min-device-memory: '24'}}|{aliyun.com/gpu-mem: 4}|add a unit"
            })
    void whatCannotBeServedIsExplained(String metadata, String limits, String said) {
        assertThat(pod(metadata, limits, "{}").fault()).contains(said);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = '|',
            value = {
                "unassigned|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'false'}|{}|true",
                "unassigned although reported|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'false'}|{startTime: now}|true",
                "assigned|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'true'}|{}|false",
                "neither|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'no'}|{}|true",
                "a copy of an assigned pod|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'true', gpuberth.io/allocation: other}|{}|true",
                "running|2|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'false'}|{phase: Running}|false",
                "on a one-card node|1|{ALIYUN_COM_GPU_MEM_ASSIGNED: 'false'}|{}|false",
                "bound by nodeName and not yet admitted|2|{}|{}|true",
                "bound by nodeName and admitted|2|{}|{startTime: now}|false"
            })
    void anEqualPodWaitsForOneThatIs(String name, int cards, String annotations, String status, boolean waits) {
        NodeState node = node(16 * cards, cards, "");
        Set<String> occupied = vendors.occupiedLanes(
                pod("{uid: u-1, annotations: " + annotations + "}", "{aliyun.com/gpu-mem: 4}", status), node);

        assertThat(!Collections.disjoint(
                        occupied,
                        vendors.lanes(pod("{}", "{aliyun.com/gpu-mem: 4}", "{}").demand(), node)))
                .isEqualTo(waits);
        assertThat(Collections.disjoint(
                        occupied,
                        vendors.lanes(pod("{}", "{aliyun.com/gpu-mem: 5}", "{}").demand(), node)))
                .isTrue();
    }

    @Test
    void aCardNamedAsUnhealthyExplainsTheKubeletsCount() {
        assertThat(node(64, 48, 4, "").pools().get(0).closed().advice()).contains("unhealthy-gpu ConfigMap");
        assertThat(node(64, 48, 4, "2").pools().get(0).closed()).isNull();
    }

    private PodInfo pod(String metadata, String limits, String status) {
        return vendors.pod(
                YamlFile.parse("metadata: %s\nspec: {containers: [{name: main, resources: {limits: %s}}]}\nstatus: %s"
                                .formatted(metadata, limits, status))
                        .get(0));
    }

    private NodeState node(int total, int cards, String unhealthy) {
        return node(total, total, cards, unhealthy);
    }

    private NodeState node(int total, int allocatable, int cards, String unhealthy) {
        ObjectNode node = Json.object();
        node.putObject("metadata").put("name", "n");
        node.putObject("status")
                .putObject("capacity")
                .put(GpuShareVendor.MEMORY, total)
                .put(GpuShareVendor.CARDS, cards);
        node.withObject("/status/allocatable").put(GpuShareVendor.MEMORY, allocatable);
        ObjectNode configMap = Json.object();
        configMap.putObject("metadata").put("namespace", "kube-system").put("name", "unhealthy-gpu-n");
        configMap.putObject("data").put("gpus", unhealthy);
        return vendors.node(
                vendors.facts().node(node),
                new WatchedObjects(Map.of(ObjectRef.of("ConfigMap", configMap), configMap)),
                faults::add);
    }
}
