package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.upkeep.PodRequeuer;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class NewNodeTest extends Scripted {
    @Test
    void aNodeWithHamisPluginTakesNoPodUntilItsRegisterIsWritten() {
        JsonNode node =
                store.create(NodeFixture.plain("n").resource(Keys.NVIDIA, 10).build());
        plugin("hami-device-plugin", "DaemonSet");
        Instance replica = ready();
        JsonNode pod = add(PodFixture.pod("p", Keys.NVIDIA, 1));
        time.run(100);

        assertThat(refusal(replica, pod, "n")).contains("has yet to write hami.io/node-nvidia-register");
        assertThat(outcome(replica.bind(pod, "n"))).contains("has yet to write");

        String key = "hami.io/node-nvidia-register";
        String register = Store.annotation(NodeFixture.nvidia("n", 1, 16_000).build(), key);
        store.edit(node, it -> it.withObject("/metadata/annotations").put(key, register));
        time.run(2_000);

        assertThat(annotation(pod, PodRequeuer.TOUCH)).isNotEmpty();
        assertThat(outcome(replica.bind(pod, "n"))).isEmpty();
        assertThat(annotation(pod, "hami.io/vgpu-devices-allocated")).contains("GPU-n-0");
    }

    @Test
    void aNodeWithNvidiasOwnPluginIsUsedAtOnce() {
        store.create(NodeFixture.plain("n").resource(Keys.NVIDIA, 10).build());
        plugin("nvidia-device-plugin", "DaemonSet");
        plugin("hami-device-plugin", "Job");

        assertThat(outcome(ready().bind(add(PodFixture.pod("p", Keys.NVIDIA, 1)), "n")))
                .isEmpty();
    }

    private void plugin(String component, String owner) {
        ObjectNode pod = PodFixture.pod(component)
                .label("app.kubernetes.io/component", component)
                .spec("nodeName", "n")
                .build();
        pod.withArray("/metadata/ownerReferences")
                .addObject()
                .put("kind", owner)
                .put("name", component)
                .put("uid", component)
                .put("controller", true);
        store.create(pod);
    }
}
