package io.gpuberth.admission;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One container of a pod under review; a sidecar is {@code init} too. Changes are made in the pod. */
public record ReviewedContainer(ObjectNode pod, ObjectNode json, boolean init) {
    static List<ReviewedContainer> of(ObjectNode pod) {
        return Stream.of("initContainers", "containers")
                .flatMap(list -> pod.path("spec")
                        .path(list)
                        .valueStream()
                        .filter(JsonNode::isObject)
                        .map(each -> new ReviewedContainer(pod, (ObjectNode) each, list.equals("initContainers"))))
                .toList();
    }

    public String title() {
        return json.has("name") ? "container " + Text.quote(Json.text(json.path("name"))) : "a container";
    }

    /** As written; empty when there is none. */
    public String limit(String resource) {
        return Json.text(json.at("/resources/limits").path(resource));
    }

    public boolean hasLimit(String resource) {
        return !limit(resource).isEmpty();
    }

    /** Templates often write a zero for "none". */
    public boolean asksFor(String resource) {
        return hasLimit(resource) && !limit(resource).equals("0");
    }

    /** The API server then defaults the request to it. */
    public void setLimit(String resource, String amount) {
        json.withObject("/resources/limits").put(resource, amount);
    }

    /** The value that counts, which is the last. It reads as empty when it comes from elsewhere. */
    public Optional<String> variable(String name) {
        return values(name).reduce((earlier, later) -> later);
    }

    /** Every value that it gives to a variable. */
    public Stream<String> values(String name) {
        return json.path("env")
                .valueStream()
                .filter(each -> Json.text(each.path("name")).equals(name))
                .map(each -> Json.text(each.path("value")));
    }

    /** Overrides an earlier value by coming last. A second review adds nothing more. */
    public void setVariable(String name, String value) {
        if (!variable(name).equals(Optional.of(value))) {
            json.withArray("/env").addObject().put("name", name).put("value", value);
        }
    }

    boolean privileged() {
        return json.at("/securityContext/privileged").asBoolean(false);
    }
}
