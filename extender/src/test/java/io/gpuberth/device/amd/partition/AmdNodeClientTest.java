package io.gpuberth.device.amd.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.input.Json;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.model.amd.DcmPod;
import io.gpuberth.model.amd.Tenant;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class AmdNodeClientTest {
    private static final Tenant POD = new Tenant("ns", "p", "uid", Tenant.Kind.BARE, true, false, false, true);

    private StubApi stub;
    private AmdNodeClient nodeClient;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        stub = new StubApi();
        nodeClient = new AmdNodeClient(
                new KubeClient(stub.kubeconfig(folder), null),
                new AmdVendor(Json.MAPPER.missingNode(), Optional.empty()),
                LabelSelector.EVERYTHING);
    }

    @AfterEach
    void stop() {
        nodeClient.close();
        stub.close();
    }

    @Test
    void readsAndEvictionsWaitAsTheyAreTold() {
        stub.handler = exchange -> {
            if (stub.seen.size() % 2 == 1) {
                StubApi.refuse(exchange, 429, "1");
            } else {
                StubApi.reply(exchange, 200, list(""));
            }
        };

        assertThat(nodeClient.nodes("")).isEmpty();
        assertThat(nodeClient.podsOn("n")).isEmpty();
        assertThat(nodeClient.evict(POD)).isTrue();

        for (String path : List.of("/v1/nodes", "/v1/pods", "/eviction")) {
            assertThat(stub.gaps(path)).as(path).hasSize(1).allMatch(gap -> gap.toMillis() >= 1_000);
        }
    }

    @Test
    void aBudgetsRefusalIsAnAnswerAndNoReasonToWait() {
        stub.handler = exchange -> {
            exchange.getResponseHeaders().add("Retry-After", "10");
            StubApi.reply(exchange, 429, """
                    {"kind": "Status", "apiVersion": "v1", "code": 429,
                     "message": "Cannot evict pod as it would violate the pod's disruption budget."}""");
        };

        assertThat(nodeClient.evict(POD)).isFalse();
        assertThat(stub.seen).hasSize(1);
    }

    @Test
    void ofALargePodOnlyWhatBearsOnARepartitionIsKept() {
        String bulk = "x".repeat(200_000);
        ObjectNode pod = PodFixture.pod("p", "amd.com/gpu", 1)
                .annotate("example.com/notes", bulk)
                .spec("nodeName", "n")
                .build();
        pod.withObject("/metadata").put("namespace", "ns").put("uid", "uid");
        pod.withObject("/status").put("phase", "Running");
        pod.withArray("/spec/containers/0/env").addObject().put("name", "A").put("value", bulk);
        stub.handler = exchange -> StubApi.reply(exchange, 200, list(pod.toString()));

        assertThat(nodeClient.podsOn("n")).singleElement().satisfies(kept -> {
            assertThat(kept.tenant()).isEqualTo(POD);
            assertThat(kept.toString()).hasSizeLessThan(1_000);
        });
    }

    @Test
    void aKindThatIsMissingOrForbiddenLeavesNoProfilesAndOnlyTheRightIsNamed() {
        stub.handler = exchange -> {
            String path = exchange.getRequestURI().getPath();
            if (path.endsWith("/nodes/n")) {
                StubApi.reply(
                        exchange,
                        200,
                        NodeFixture.plain("n")
                                .resource("amd.com/gpu", 8)
                                .build()
                                .toString());
            } else {
                StubApi.reply(exchange, path.endsWith("/deviceconfigs") ? 404 : 403, "{}");
            }
        };

        nodeClient.readProfiles();

        LiveAmdNode node = nodeClient.node("n");
        assertThat(nodeClient.profiles(node)).isEmpty();
        assertThat(nodeClient.whyNoProfiles(node)).contains(", and no right to list configmaps/kube-amd-gpu;");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            {"phase": "Running"}                                                       | true
            {"phase": "Pending"}                                                       | false
            {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]} | false
            {"phase": "Running", "containerStatuses": [{"state": {"waiting": {}}}]}    | false
            """)
    void dcmIsRecognizedFromAMirrorAndBesideASidecar(String status, boolean working) {
        stub.handler = exchange -> StubApi.reply(exchange, 200, list("""
                {"metadata": {"namespace": "gpus", "name": "p"}, "status": %s,
                 "spec": {"nodeName": "n", "tolerations": [{"operator": "Exists"}], "containers": [
                  {"name": "a", "image": "proxy:9.9"}, {"name": "b", "image": "mirror/device-config-manager:v1.3.0"}]}}
                """.formatted(status)));
        assertThat(nodeClient.podsOn("n"))
                .map(LivePod::dcm)
                .containsExactly(new DcmPod("gpus/p", "mirror/device-config-manager:v1.3.0", working, true));
    }

    private static String list(String items) {
        return "{\"metadata\":{\"resourceVersion\":\"5\"},\"items\":[" + items + "]}";
    }
}
