package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.GivenDevice;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ControlPlaneIT {
    @Test
    void theKubeletModelStartsAndDeletesPodsAlsoAfterARestart() {
        try (var plane = ControlPlane.start();
                var kubelets = new Kubelets(plane)) {
            RestApi api = plane.api();
            api.post(
                    "/api/v1/nodes",
                    NodeFixture.biren("n", 2)
                            .annotate(Keys.NODE_LOCK, "t,default,a")
                            .build());
            plane.stopApiServer();
            plane.startApiServer();
            JsonNode pod = api.post(
                    "/api/v1/namespaces/default/pods",
                    PodFixture.placedByHami("a", "n", "card_1").build());
            await().atMost(Duration.ofSeconds(60))
                    .until(() ->
                            Manifests.phase(api.get(Manifests.podPath(pod))).equals("Running"));
            assertThat(kubelets.given(pod).orElseThrow().get("main"))
                    .extracting(GivenDevice::device)
                    .containsExactly("card_1");
            assertThat(Manifests.annotation(api.get("/api/v1/nodes/n"), Keys.NODE_LOCK))
                    .isEmpty();
            api.delete(Manifests.podPath(pod), "{}");
            await().until(() -> api.find(Manifests.podPath(pod)).isEmpty());
            assertThat(kubelets.problems()).isEmpty();
        }
    }
}
