package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.GPU_MEM;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class GpushareIT {
    @RegisterExtension
    final Lab lab = Lab.withScheduler();

    @Test
    void equalPodsBehindASlowKubeletDoNotSwapCards() {
        lab.add(NodeFixture.gpushare("n", 3, 16));
        lab.kubelets().setLag(Duration.ofMillis(400));
        List<String> names = List.of("a", "b", "c");
        names.forEach(name -> lab.submit(pod(name, GPU_MEM, 9)));

        assertThat(names.stream().flatMap(name -> lab.running(name).stream())).containsExactlyInAnyOrder("0", "1", "2");
        lab.refused(pod("fits-no-card", GPU_MEM, 8), "memory");
    }

    @Test
    void aRefusedPodIsRetriedWhenTheConfigMapFreesACard() {
        lab.add(NodeFixture.gpushare("n", 3, 16));
        String unhealthy = lab.create(
                "/api/v1/namespaces/kube-system/configmaps",
                Map.of("metadata", Map.of("name", "unhealthy-gpu-n"), "data", Map.of("gpus", "0, 1")));
        JsonNode onFirstCard = lab.probe(pod("probe", GPU_MEM, 1).annotate("gpuberth.io/use-devices", "0"));
        lab.patiently("Berth sees the ConfigMap").until(() -> !lab.berth().fits(onFirstCard, "n"));
        assertThat(lab.run(pod("a", GPU_MEM, 12))).containsOnly("2");
        lab.refused(pod("b", GPU_MEM, 12), "Berth: ");
        // Outlasts the scheduler's first backoff. After that, nothing but Berth can wake the pod.
        lab.patiently("b waits")
                .during(Duration.ofSeconds(2))
                .until(() -> Manifests.nodeName(lab.get("b")).isEmpty());

        lab.api().patch(unhealthy, Map.of("data", Map.of("gpus", "0")));

        assertThat(lab.running("b")).containsOnly("1");
    }

    @Test
    void theOldExtendersSchedulerConfigurationKeepsWorking() {
        lab.own(lab.plane().startScheduler("""
                apiVersion: kubescheduler.config.k8s.io/v1
                kind: KubeSchedulerConfiguration
                profiles: [{schedulerName: old}]
                extenders:
                - urlPrefix: %s/gpushare-scheduler
                  filterVerb: filter
                  bindVerb: bind
                  nodeCacheCapable: true
                  managedResources: [{name: aliyun.com/gpu-mem}]
                """.formatted(lab.berth().url())));
        lab.add(NodeFixture.gpushare("full", 2, 16), NodeFixture.gpushare("open", 2, 16));
        lab.run(placedByGpushare("a", "full", 0, 10));
        lab.run(placedByGpushare("b", "full", 1, 9));
        lab.run(placedByGpushare("c", "open", 0, 16));
        lab.run(placedByGpushare("d", "open", 1, 7));

        assertThat(lab.run(pod("e", GPU_MEM, 8).spec("schedulerName", "old"))).containsOnly("1");
        assertThat(Manifests.nodeName(lab.get("e"))).isEqualTo("open");
    }

    @Test
    void theOldExtendersInspectAndVersionRoutesAnswer() {
        lab.add(NodeFixture.gpushare("m", 1, 16), NodeFixture.gpushare("n", 2, 16));
        lab.run(pod("a", GPU_MEM, 5).onlyOn("n").annotate("gpuberth.io/use-devices", "1"));

        lab.patiently("inspect lists the pod")
                .untilAsserted(() -> assertThat(inspect("/n"))
                        .isEqualTo(JsonMapper.shared().readTree("""
                {"nodes": [{"name": "n", "totalGPU": 32, "usedGPU": 5, "devs": [
                  {"id": 0, "totalGPU": 16, "usedGPU": 0, "pods": []},
                  {"id": 1, "totalGPU": 16, "usedGPU": 5, "pods": [{"name": "a", "namespace": "%s", "usedGPU": 5}]}]}]}
                """.formatted(lab.namespace()))));
        assertThat(inspect("").path("nodes"))
                .extracting(node -> node.path("name").asString())
                .containsOnly("m", "n");
        assertThat(lab.berth().get("/version").body()).containsPattern("\\d+\\.\\d+\\.\\d+");
    }

    @Test
    void aQuantityInBytesGetsAnEventThatSaysWhatToWrite() {
        lab.add(NodeFixture.gpushare("n", 2, 16));
        lab.submit(pod("a", GPU_MEM, "4Gi"));

        assertThat(lab.warning("a")).contains(GPU_MEM).containsPattern("\\b4\\b");
    }

    @Test
    void aJobsShareIsFreeAgainWhenItCompletes() {
        lab.needControllers();
        lab.add(NodeFixture.gpushare("n", 2, 16));
        lab.run(placedByGpushare("a", "n", 0, 13));
        lab.run(placedByGpushare("b", "n", 1, 11));
        lab.plane().kubectlWithInput("""
                apiVersion: batch/v1
                kind: Job
                metadata: {name: train}
                spec:
                  template:
                    spec:
                      restartPolicy: Never
                      containers:
                      - name: train
                        image: busybox
                        resources:
                          limits: {aliyun.com/gpu-mem: 4}
                """, "create", "--namespace", lab.namespace(), "--filename", "-");
        String name = Manifests.name(lab.patiently("the Job has a pod")
                .until(() -> lab.api().list(lab.path("pods?labelSelector=job-name=train")), pods -> !pods.isEmpty())
                .get(0));

        assertThat(lab.running(name)).containsOnly("1");
        assertThat(Stream.of(Keys.SHARE_CARD, Keys.SHARE_AMOUNT, Keys.SHARE_CARD_SIZE, Keys.SHARE_ASSIGNED))
                .map(key -> Manifests.annotation(lab.get(name), key))
                .containsExactly("1", "4", "16", "true");
        lab.refused(pod("next", GPU_MEM, 4), "memory");

        lab.kubelets().complete(lab.get(name));
        lab.plane()
                .kubectl(
                        "wait",
                        "--namespace",
                        lab.namespace(),
                        "--for=condition=Complete",
                        "--timeout=60s",
                        "job/train");
        assertThat(lab.running("next")).containsOnly("1");
    }

    private JsonNode inspect(String node) {
        return JsonMapper.shared()
                .readTree(lab.berth().get("/gpushare-scheduler/inspect" + node).body());
    }
}
