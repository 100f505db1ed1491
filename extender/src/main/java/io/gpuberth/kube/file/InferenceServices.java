package io.gpuberth.kube.file;

import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The pods of KServe's InferenceService, whose components are pod specs with a model in place of a container. */
final class InferenceServices {
    private static final Pattern CLAIM_URI = Pattern.compile("pvc://([^/]+).*");

    private InferenceServices() {}

    /** Empty for a model that spans nodes, since KServe works out those pods' number and sizes. */
    static List<PodTemplate> templates(JsonNode service, List<? extends JsonNode> file) {
        JsonNode spec = service.path("spec");
        if (spec.path("predictor").hasNonNull("workerSpec")) {
            return List.of();
        }
        return Stream.of("predictor", "transformer", "explainer")
                .filter(role -> spec.path(role).isObject())
                .map(role -> template(service, role, file))
                .toList();
    }

    private static PodTemplate template(JsonNode service, String role, List<? extends JsonNode> file) {
        ObjectNode component = (ObjectNode) service.path("spec").path(role).deepCopy();
        JsonNode runtime = PodTemplates.find(file, "ServingRuntime", Json.text(component.at("/model/runtime")))
                .path("spec");
        ObjectNode template = Json.object();
        for (String field : List.of("annotations", "labels")) {
            ObjectNode merged = template.withObjectProperty("metadata").putObject(field);
            Stream.of(runtime, service.path("metadata"), component)
                    .forEach(source -> source.path(field).forEachEntry(merged::set));
        }
        for (String field : List.of("nodeSelector", "affinity", "tolerations")) {
            if (!component.has(field) && runtime.has(field)) {
                component.set(field, runtime.get(field));
            }
        }
        // Older manifests name the framework, such as pytorch, where newer ones have a model.
        Optional<JsonNode> model = component
                .valueStream()
                .filter(each -> each.has("modelFormat") || each.has("storageUri") || each.has("resources"))
                .findFirst();
        ArrayNode containers = Json.MAPPER.createArrayNode();
        if (model.isPresent() || component.path("containers").isEmpty()) {
            ObjectNode resources =
                    containers.addObject().put("name", "kserve-container").putObject("resources");
            for (String field : List.of("requests", "limits")) {
                runtime.at("/containers/0/resources")
                        .path(field)
                        .forEachEntry(resources.withObjectProperty(field)::set);
                model.ifPresent(each ->
                        each.path("resources").path(field).forEachEntry(resources.withObjectProperty(field)::set));
            }
        }
        component.path("containers").forEach(containers::add);
        model.map(each -> CLAIM_URI.matcher(Json.text(each.path("storageUri"))))
                .filter(uri -> uri.matches())
                .ifPresent(uri -> PodTemplate.setVolume(component, "kserve-pvc-source")
                        .putObject("persistentVolumeClaim")
                        .put("claimName", uri.group(1)));
        template.set("spec", component.set("containers", containers));
        return PodTemplate.of(
                service,
                role,
                template,
                new Fields(component).number("minReplicas", 1, PodTemplates.MAX_REPLICAS),
                model.isPresent() && runtime.isMissingNode()
                        ? "what its ServingRuntime adds, which is not in the file"
                        : "");
    }
}
