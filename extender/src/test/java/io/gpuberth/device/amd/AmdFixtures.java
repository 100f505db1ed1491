package io.gpuberth.device.amd;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.testkit.NodeFixture;
import java.util.Arrays;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** AMD's objects as its operator, labeller and DCM leave them. */
public final class AmdFixtures {
    public static final String NAMESPACE = "kube-amd-gpu";
    public static final String PROFILES = """
            {"gpu-config-profiles": {
              "spx": {"profiles": [{"computePartition": "SPX", "memoryPartition": "NPS1", "numGPUsAssigned": 8}]},
              "dpx": {"profiles": [{"computePartition": "DPX", "memoryPartition": "NPS2", "numGPUsAssigned": 8}]},
              "cpx": {"skippedGPUs": {"ids": []},
                      "profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 8}]},
              "rest": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4"}]},
              "both": {"skippedGPUs": {"ids": [3, 6]},
                       "profiles": [{"computePartition": "CPX", "memoryPartition": "NPS1", "numGPUsAssigned": 2},
                                    {"computePartition": "SPX", "memoryPartition": "NPS1", "numGPUsAssigned": 4}]},
              "skips": {"skippedGPUs": {"ids": [0, 1]},
                        "profiles": [{"computePartition": "CPX", "memoryPartition": "NPS1", "numGPUsAssigned": 6}]},
              "short": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 7}]},
              "odd": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS2", "numGPUsAssigned": 8}]},
              "two-nps": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 4},
                {"computePartition": "CPX", "memoryPartition": "NPS1", "numGPUsAssigned": 4}]},
              "typo": {"profiles": [{"computePartition": "cpx", "memoryPartition": "NPS4", "numGPUsAssigned": 8}]},
              "tpx": {"profiles": [{"computePartition": "TPX", "memoryPartition": "NPS1", "numGPUsAssigned": 8}]}}}
            """;

    private AmdFixtures() {}

    /** With no devices advertised yet. */
    public static NodeFixture mi300x(String name) {
        return NodeFixture.plain(name)
                .label(AmdKeys.DEVICE_ID, "74a1")
                .label(AmdKeys.PRODUCT, "AMD_Instinct_MI300X_OAM");
    }

    public static NodeFixture mi300x(String name, String profile) {
        return mi300x(name).label(AmdKeys.PROFILE, profile).label(AmdKeys.PROFILE_STATE, "success");
    }

    public static ObjectNode configMap(String namespace, String name, String json) {
        ObjectNode configMap = Json.object().put("apiVersion", "v1").put("kind", "ConfigMap");
        configMap.putObject("metadata").put("namespace", namespace).put("name", name);
        configMap.putObject("data").put("config.json", json);
        return configMap;
    }

    static WatchedObjects documents(JsonNode... objects) {
        return new WatchedObjects(Arrays.stream(objects)
                .collect(Collectors.toMap(each -> ObjectRef.of(each.path("kind").asString(), each), each -> each)));
    }
}
