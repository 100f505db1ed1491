package io.gpuberth.node;

import io.gpuberth.testkit.DevicePlugin;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.NodeImages;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RealNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Eight cards under one of the plugins, and a pod that asks for half of one. */
enum Cards {
    BIREN(Keys.BIREN_HALF, 1, 0),
    NVIDIA(Keys.NVIDIA, 2, 12_000),
    GPUSHARE(Keys.GPU_MEM, 2, 8);

    static final int COUNT = 8;

    final int podsPerDevice;
    private final String resource;
    /** A pod's share in the plugin's unit, and 0 where the plugin counts none. */
    private final int memory;

    Cards(String resource, int podsPerDevice, int memory) {
        this.resource = resource;
        this.podsPerDevice = podsPerDevice;
        this.memory = memory;
    }

    DevicePlugin startPlugin(RealNode node) throws IOException {
        NodeFixture hardware = switch (this) {
            case BIREN -> NodeFixture.biren(RealNode.NAME, COUNT, 2);
            case NVIDIA -> NodeFixture.nvidia(RealNode.NAME, COUNT, 2 * memory);
            case GPUSHARE -> NodeFixture.gpushare(RealNode.NAME, COUNT, 2 * memory);
        };
        return new DevicePlugin(node, resource, hardware);
    }

    /** Prints what it was given, and then ends or stays. It names no scheduler: that is left to the webhook. */
    ObjectNode pod(String name, boolean stays) {
        PodFixture fixture = switch (this) {
            case BIREN -> PodFixture.pod(name, resource, 1);
            case NVIDIA -> PodFixture.pod(name, resource, 1).limit(Keys.NVIDIA_MEMORY, memory);
            case GPUSHARE -> PodFixture.pod(name, resource, memory);
        };
        ObjectNode pod = fixture.spec("restartPolicy", "Never").build();
        String script = "echo $" + DevicePlugin.DEVICES + " $" + DevicePlugin.MEMORY
                + (stays ? "; trap exit TERM; sleep infinity & wait" : "");
        pod.withObject("/spec/containers/0")
                .put("image", NodeImages.BUSYBOX)
                .putPOJO("command", List.of("sh", "-c", script));
        return pod;
    }

    /** All its pods run at once. */
    Map<String, Object> job(String name, int pods) {
        JsonNode spec = pod(name, false).path("spec");
        return Map.of(
                "metadata", Map.of("name", name),
                "spec", Map.of("completions", pods, "parallelism", pods, "template", Map.of("spec", spec)));
    }

    /** What a pod must print, given the annotation that holds Berth's record of it. */
    String outputFor(String record) {
        if (record.isEmpty()) {
            return "no record";
        }
        return String.join(",", JsonMapper.shared().readTree(record).findValuesAsString("id")) + " " + memory;
    }
}
