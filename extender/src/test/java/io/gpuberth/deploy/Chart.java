package io.gpuberth.deploy;

import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ExternalTool;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The chart, rendered without a cluster. */
record Chart(List<JsonNode> objects) {
    static final String PATH = "../deploy/helm/berth";

    /** The values are YAML, laid over a made-up image and a certificate that takes no time to make. */
    static Chart render(String values, String... flags) {
        List<String> command = ExternalTool.HELM.command(
                "template",
                "berth",
                PATH,
                "--namespace=berth",
                "--values=-",
                "--kube-version=v1.31.4-eks-2d5f260",
                "--set=image.repository=registry.example/berth",
                "--set=certificates.source=cert-manager");
        command.addAll(List.of(flags));
        return new Chart(YAMLMapper.shared()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(ChildProcess.run(command, values))
                .readAll());
    }

    List<JsonNode> all(String kind) {
        return objects.stream()
                .filter(each -> each != null && each.path("kind").asString("").equals(kind))
                .toList();
    }

    JsonNode get(String kind, String name) {
        return all(kind).stream()
                .filter(each -> each.at("/metadata/name").asString().equals(name))
                .findFirst()
                .orElseThrow();
    }

    String file(String name) {
        return get("ConfigMap", "berth").path("data").path(name).asString();
    }
}
