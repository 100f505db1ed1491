package io.gpuberth.cli;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.explain.PodCauses;
import io.gpuberth.report.explain.SchedulerChecks;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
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
    /** The node, or else how many nodes refused for each reason. That is 0 for a reason that is no node's. */
    record PodPlacement(String node, Map<String, Integer> refusals) {}

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final String url;
    private final ClusterCache cache;

    DemoScheduler(String url, ClusterCache cache) {
        this.url = url;
        this.cache = cache;
    }

    PodPlacement schedule(JsonNode manifest) throws IOException, InterruptedException {
        PodInfo pod = cache.vendors().pod(manifest);
        Map<String, Integer> refusals = new TreeMap<>();
        PodCauses.beforeAnyNode(pod.facts(), claim -> false, cache).forEach(cause -> refusals.put(cause.message(), 0));
        if (!pod.facts().waiting().resourceClaims().isEmpty()) {
            refusals.put("only a real scheduler can allocate its resource claims", 0);
        }
        if (!refusals.isEmpty()) {
            return new PodPlacement("", refusals);
        }
        SchedulerChecks checks = new SchedulerChecks(pod, cache);
        ObjectNode request = Json.object().set("Pod", manifest);
        ArrayNode offered = request.putArray("NodeNames");
        for (NodeView node : cache.views()) {
            List<SchedulerChecks.SchedulerRefusal> own = pod.fault().isEmpty() ? checks.on(node) : List.of();
            if (own.isEmpty()) {
                offered.add(node.name());
            } else {
                refusals.merge(own.get(0).message(), 1, Integer::sum);
            }
        }
        JsonNode filtered = call("filter", request);
        for (String map : List.of("FailedNodes", "FailedAndUnresolvableNodes")) {
            filtered.path(map).forEach(reason -> refusals.merge(unsigned(reason), 1, Integer::sum));
        }
        if (filtered.path("NodeNames").isEmpty()) {
            return new PodPlacement("", refusals);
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
        return error.isEmpty() ? new PodPlacement(node, Map.of()) : new PodPlacement("", Map.of(error, 1));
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
        return text.startsWith(RefusalMessages.SIGNATURE) ? text.substring(RefusalMessages.SIGNATURE.length()) : text;
    }
}
