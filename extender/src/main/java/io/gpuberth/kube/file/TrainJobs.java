package io.gpuberth.kube.file;

import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The trainer's pods of Kubeflow's TrainJob, which sizes a template that lies in its runtime. */
final class TrainJobs {
    private static final String TRAINER = "node";

    private TrainJobs() {}

    /** Empty if neither the job nor the file says what the pods ask for. */
    static List<PodTemplate> templates(JsonNode job, List<? extends JsonNode> file) {
        JsonNode spec = job.path("spec");
        JsonNode resources = spec.at("/trainer/resourcesPerNode");
        JsonNode runtime = PodTemplates.find(file, "TrainingRuntime", Json.text(spec.at("/runtimeRef/name")))
                .path("spec");
        Optional<JsonNode> stated = named(runtime.at("/template/spec/replicatedJobs"), TRAINER)
                .map(each -> each.at("/template/spec/template"))
                .filter(JsonNode::isObject);
        if ((stated.isEmpty() && !resources.isObject()) || spec.has("runtimePatches")) {
            return List.of();
        }
        ObjectNode template = stated.map(each -> (ObjectNode) each.deepCopy()).orElseGet(Json::object);
        ObjectNode podSpec = ClusterFile.mapping(template, "spec");
        if (resources.isObject()) {
            if (!podSpec.path("containers").isArray()) {
                podSpec.putArray("containers");
            }
            JsonNode container = named(podSpec.path("containers"), TRAINER)
                    .orElseGet(() ->
                            podSpec.withArrayProperty("containers").addObject().put("name", TRAINER));
            ((ObjectNode) container).set("resources", resources);
        }
        spec.path("podSpecOverrides").forEach(each -> override(template, each, each));
        spec.path("podTemplateOverrides").forEach(each -> override(template, each, each.path("spec")));
        return List.of(PodTemplate.of(
                job,
                TRAINER,
                template,
                nodes(spec.path("trainer"), nodes(runtime.path("mlPolicy"), 1)),
                stated.isPresent()
                        ? "its runtime's other jobs, such as initializers"
                        : "what its runtime adds, which is not in the file"));
    }

    private static void override(ObjectNode template, JsonNode override, JsonNode podSpec) {
        if (named(override.path("targetJobs"), TRAINER).isEmpty()) {
            return;
        }
        for (String field : List.of("annotations", "labels")) {
            override.path("metadata")
                    .path(field)
                    .forEachEntry(ClusterFile.mapping(ClusterFile.mapping(template, "metadata"), field)::set);
        }
        Stream.of("nodeSelector", "affinity", "tolerations", "volumes", "schedulingGates")
                .filter(podSpec::has)
                .forEach(field -> template.withObjectProperty("spec").set(field, podSpec.get(field)));
    }

    private static int nodes(JsonNode mapping, int fallback) {
        return mapping.isObject()
                ? new Fields(mapping).number("numNodes", fallback, PodTemplates.MAX_REPLICAS)
                : fallback;
    }

    private static Optional<JsonNode> named(JsonNode list, String name) {
        return list.valueStream()
                .filter(each -> Json.text(each.path("name")).equals(name))
                .findFirst();
    }
}
