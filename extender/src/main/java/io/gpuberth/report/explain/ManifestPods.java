package io.gpuberth.report.explain;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.file.ClusterFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The pods that a file of manifests would make. */
final class ManifestPods {
    private ManifestPods() {}

    /** One pod for each workload, since its replicas are alike. */
    static List<JsonNode> read(Path file, String namespace, Vendors vendors) throws IOException {
        boolean piped = file.toString().equals("-");
        try {
            List<JsonNode> documents = YamlFile.parse(piped ? YamlFile.text(System.in) : YamlFile.text(file));
            for (JsonNode document : documents) {
                if (document.path("metadata") instanceof ObjectNode metadata && !metadata.hasNonNull("namespace")) {
                    metadata.put("namespace", namespace);
                }
            }
            List<JsonNode> pods = ClusterFile.templates(documents, vendors.facts()).stream()
                    .filter(object -> ClusterFile.kind(object).equals("Pod"))
                    .map(ManifestPods::asNew)
                    .toList();
            if (pods.isEmpty()) {
                throw new BadInput("holds no pod, nor a workload that makes one");
            }
            return pods;
        } catch (BadInput e) {
            throw e.in(piped ? "standard input" : file.toString());
        }
    }

    /** For the output of kubectl get, the question is whether another such pod would fit. */
    private static JsonNode asNew(JsonNode manifest) {
        ObjectNode pod = (ObjectNode) manifest.deepCopy();
        if (pod.remove("status") != null && pod.path("metadata").has("uid")) {
            pod.withObjectProperty("spec").remove("nodeName");
        }
        pod.withObjectProperty("metadata").remove(List.of("uid", "deletionTimestamp"));
        return pod;
    }
}
