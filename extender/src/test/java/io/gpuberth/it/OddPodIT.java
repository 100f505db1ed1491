package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** It has a control plane of its own, because the test kit's watches cannot read these pods. */
class OddPodIT {
    @Test
    void aPodBeyondAJsonParsersUsualLimitsStopsNeitherListNorWatch() {
        try (ControlPlane plane = ControlPlane.start()) {
            plane.api()
                    .post("/api/v1/nodes", NodeFixture.gpushare("shared", 2, 16).build());
            createOddPod(plane, "listed");
            try (BerthProcess berth = BerthProcess.launch(plane.kubeconfig()).awaitReady()) {
                createOddPod(plane, "watched");
                JsonNode plain = plane.api()
                        .post(
                                "/api/v1/namespaces/default/pods",
                                PodFixture.pod("plain", Keys.GPU_MEM, 4).build());

                assertThat(berth.bind(plain, "shared").join()).isEmpty();
            }
        }
    }

    private static void createOddPod(ControlPlane plane, String name) {
        String fields = "{\"f:metadata\":{\"f:%s\":%s{}%s}}"
                .formatted("k".repeat(60_000), "{\"f:a\":".repeat(600), "}".repeat(600));
        String pod = """
                {"apiVersion": "v1", "kind": "Pod",
                 "metadata": {"name": "%s", "managedFields": [
                   {"manager": "m", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": %s}]},
                 "spec": {"containers": [{"name": "main", "image": "busybox", "env": [{"name": "%s"}]}]}}""".formatted(name, fields, "A".repeat(60_000));

        String stored = plane.kubectlWithInput(pod, "create", "--raw", "/api/v1/namespaces/default/pods", "-f", "-");

        assertThat(stored.length() - stored.replace("\"f:a\"", "").length())
                .as("the nesting is stored")
                .isPositive();
    }
}
