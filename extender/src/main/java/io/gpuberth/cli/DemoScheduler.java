package io.gpuberth.cli;

import io.gpuberth.cluster.PodFacts;
import io.gpuberth.explain.Obstacles;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Stands in for kube-scheduler: it narrows the nodes as that would, then calls the verbs over HTTP. */
final class DemoScheduler {
    /** The node, or else how many nodes refused for each reason. */
    record Result(String node, Map<String, Integer> refusals) {}

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final String url;
    private final Inventory inventory;

    DemoScheduler(String url, Inventory inventory) {
        this.url = url;
        this.inventory = inventory;
    }

    Result schedule(JsonNode manifest) throws IOException, InterruptedException {
        KnownPod pod = inventory.vendors().pod(manifest);
        Map<String, Integer> refusals = new TreeMap<>();
        ObjectNode request = Json.object().set("Pod", manifest);
        ArrayNode offered = request.putArray("NodeNames");
        for (NodeView node : inventory.views()) {
            List<Obstacles.Obstacle> obstacles =
                    pod.fault().isEmpty() ? Obstacles.of(manifest, pod, node, inventory.vendors()) : List.of();
            if (obstacles.isEmpty()) {
                offered.add(node.name());
            } else {
                refusals.merge(obstacles.get(0).sentence(), 1, Integer::sum);
            }
        }
        JsonNode filtered = call("filter", request);
        for (String map : List.of("FailedNodes", "FailedAndUnresolvableNodes")) {
            filtered.path(map).forEach(reason -> refusals.merge(unsigned(reason), 1, Integer::sum));
        }
        if (filtered.path("NodeNames").isEmpty()) {
            return new Result("", refusals);
        }
        JsonNode scores = call("prioritize", request.set("NodeNames", filtered.path("NodeNames")));
        String node = scores.valueStream()
                .max(Comparator.comparingInt(score -> score.path("Score").asInt()))
                .map(score -> Json.text(score.path("Host")))
                .orElse(Json.text(filtered.path("NodeNames").path(0)));
        PodFacts facts = pod.facts();
        String error = unsigned(call(
                        "bind",
                        Json.object()
                                .put("PodNamespace", facts.namespace())
                                .put("PodName", facts.name())
                                .put("PodUID", facts.uid())
                                .put("Node", node))
                .path("Error"));
        return error.isEmpty() ? new Result(node, Map.of()) : new Result("", Map.of(error, 1));
    }

    private JsonNode call(String verb, JsonNode body) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + "/" + verb))
                .POST(HttpRequest.BodyPublishers.ofString(body.toString()))
                .build();
        HttpResponse<String> reply = http.send(request, HttpResponse.BodyHandlers.ofString());
        JsonNode answer = Json.parse(reply.body());
        if (!verb.equals("bind") && !Json.text(answer.path("Error")).isEmpty()) {
            throw new BadInput(verb + ": " + unsigned(answer.path("Error")));
        }
        return answer;
    }

    private static String unsigned(JsonNode message) {
        String text = Json.text(message);
        return text.startsWith(Messages.SIGNATURE) ? text.substring(Messages.SIGNATURE.length()) : text;
    }
}
