package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A taint on a node. Absent text is empty. */
public record NodeTaint(String key, String value, String effect) {
    private static final Pattern PASSING = Pattern.compile(
            "(node\\.kubernetes\\.io|node\\.cloudprovider\\.kubernetes\\.io|karpenter\\.sh|.*\\.cluster-autoscaler\\.kubernetes\\.io)/.*|.*ClusterAutoscaler");

    /** Whether a taint with this key tells of one node's condition, or of its removal. */
    public static boolean tellsOfCondition(String key) {
        return PASSING.matcher(key).matches();
    }

    public static NodeTaint read(JsonNode taint) {
        return new NodeTaint(
                Json.text(taint.path("key")), Json.text(taint.path("value")), Json.text(taint.path("effect")));
    }

    public ObjectNode json() {
        return Json.object().put("key", key).put("value", value).put("effect", effect);
    }

    /** As kubectl writes it, such as {@code team=hpc:NoSchedule}. */
    @Override
    public String toString() {
        return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
    }

    /** Whether Kubernetes has set it because the node is not Ready. */
    public boolean marksNotReady() {
        return key.equals("node.kubernetes.io/not-ready") || key.equals("node.kubernetes.io/unreachable");
    }
}
