package io.gpuberth.cluster;

import com.github.benmanes.caffeine.cache.Interner;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Quantity;
import io.gpuberth.input.Text;
import io.gpuberth.model.Lifetime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Reduces pods and nodes to their facts, sharing what repeats between them. Safe on any thread. */
public final class FactsReader {
    private final List<String> annotationPrefixes;
    private final Interner<Object> shared = Interner.newWeakInterner();

    public FactsReader(Collection<String> annotationPrefixes) {
        this.annotationPrefixes = List.copyOf(annotationPrefixes);
    }

    public PodFacts pod(JsonNode pod) {
        try {
            return readPod(pod);
        } catch (BadInput e) {
            throw e.in(Ref.of("Pod", pod).toString());
        }
    }

    public NodeFacts node(JsonNode node) {
        try {
            return readNode(node);
        } catch (BadInput e) {
            throw e.in(Ref.of("Node", node).toString());
        }
    }

    private PodFacts readPod(JsonNode pod) {
        JsonNode metadata = pod.path("metadata");
        JsonNode status = pod.path("status");
        PodSpec spec = share(spec(pod.path("spec")));
        boolean extended =
                spec.containers().stream().anyMatch(each -> !each.limits().isEmpty());
        PodFacts.Phase phase = switch (Json.text(status.path("phase"))) {
            case "", "Pending" -> PodFacts.Phase.PENDING;
            case "Succeeded", "Failed" -> PodFacts.Phase.FINISHED;
            default -> PodFacts.Phase.RUNNING;
        };
        return new PodFacts(
                shareText(metadata.path("namespace")),
                Json.text(metadata.path("name")),
                Json.text(metadata.path("uid")),
                Ref.version(pod),
                share(shareEntries(Json.texts(metadata.path("labels"), key -> true))),
                extended ? annotations(metadata) : Map.of(),
                spec,
                shareText(pod.path("spec").path("nodeName")),
                phase,
                phase != PodFacts.Phase.PENDING || status.hasNonNull("startTime"),
                metadata.hasNonNull("deletionTimestamp"),
                shareText(status.path("nominatedNodeName")),
                extended ? unschedulable(status) : "");
    }

    private NodeFacts readNode(JsonNode node) {
        JsonNode metadata = node.path("metadata");
        Map<String, Long> capacity =
                share(Map.copyOf(amounts(node.path("status").path("capacity"))));
        Map<String, Long> allocatable =
                share(Map.copyOf(amounts(node.path("status").path("allocatable"))));
        List<NodeFacts.Taint> taints = node.path("spec")
                .path("taints")
                .valueStream()
                .map(taint -> new NodeFacts.Taint(
                        shareText(taint.path("key")), shareText(taint.path("value")), shareText(taint.path("effect"))))
                .toList();
        // The API server defaults allocatable to capacity; a node written by hand may give only one of them.
        return new NodeFacts(
                shareText(metadata.path("name")),
                Json.text(metadata.path("uid")),
                Ref.version(node),
                shareEntries(Json.texts(metadata.path("labels"), key -> true)),
                annotations(metadata),
                capacity.isEmpty() ? allocatable : capacity,
                allocatable.isEmpty() ? capacity : allocatable,
                taints,
                node.path("spec").path("unschedulable").asBoolean(false));
    }

    private static PodSpec spec(JsonNode spec) {
        List<PodSpec.Container> containers = new ArrayList<>();
        Map<String, Long> steady = new HashMap<>();
        Map<String, Long> peak = new HashMap<>();
        boolean hostPorts = false;
        for (String list : List.of("initContainers", "containers")) {
            for (JsonNode container : spec.path(list)) {
                Lifetime lifetime = list.equals("containers")
                        ? Lifetime.APP
                        : Json.text(container.path("restartPolicy")).equals("Always")
                                ? Lifetime.SIDECAR
                                : Lifetime.INIT;
                JsonNode resources = container.path("resources");
                Map<String, String> limits = Json.texts(resources.path("requests"), key -> key.contains("/"));
                limits.putAll(Json.texts(resources.path("limits"), key -> key.contains("/")));
                containers.add(new PodSpec.Container(Json.text(container.path("name")), lifetime, Map.copyOf(limits)));
                requests(resources).forEach((resource, amount) -> {
                    long now = Math.min(Quantity.MAX, steady.getOrDefault(resource, 0L) + amount);
                    peak.merge(resource, now, Math::max);
                    if (lifetime != Lifetime.INIT) {
                        steady.put(resource, now);
                    }
                });
                hostPorts |= container.path("ports").valueStream().anyMatch(port -> port.has("hostPort"));
            }
        }
        peak.putAll(amounts(spec.path("resources").path("requests")));
        amounts(spec.path("overhead")).forEach((resource, amount) -> peak.merge(resource, amount, Long::sum));
        JsonNode affinity = spec.path("affinity");
        boolean repels = !affinity.path("podAntiAffinity")
                .path("requiredDuringSchedulingIgnoredDuringExecution")
                .isEmpty();
        boolean claims = !spec.path("resourceClaims").isEmpty()
                || spec.path("volumes")
                        .valueStream()
                        .anyMatch(each -> each.has("persistentVolumeClaim") || each.has("ephemeral"));
        return new PodSpec(
                List.copyOf(containers),
                Map.copyOf(peak),
                Json.text(spec.path("schedulerName")),
                spec.path("priority").asInt(0),
                Json.text(spec.path("priorityClassName")),
                spec.hasNonNull("activeDeadlineSeconds"),
                hostPorts
                        || claims
                        || repels
                        || !affinity.path("podAffinity").isEmpty()
                        || !spec.path("topologySpreadConstraints").isEmpty(),
                repels);
    }

    /** A request defaults to its limit, which a manifest has not been through yet. */
    private static Map<String, Long> requests(JsonNode resources) {
        Map<String, Long> requests = amounts(resources.path("limits"));
        requests.putAll(amounts(resources.path("requests")));
        return requests;
    }

    private static Map<String, Long> amounts(JsonNode quantities) {
        Map<String, Long> amounts = new HashMap<>();
        for (Map.Entry<String, JsonNode> entry : quantities.properties()) {
            String text = Json.text(entry.getValue());
            try {
                amounts.put(
                        entry.getKey(), entry.getKey().equals("cpu") ? Quantity.millis(text) : Quantity.units(text));
            } catch (BadInput e) {
                throw e.in(Text.line(entry.getKey(), 100));
            }
        }
        return amounts;
    }

    private static String unschedulable(JsonNode status) {
        for (JsonNode condition : status.path("conditions")) {
            if (Json.text(condition.path("reason")).equals("Unschedulable")) {
                return Json.text(condition.path("message"));
            }
        }
        return "";
    }

    private Map<String, String> annotations(JsonNode metadata) {
        Map<String, String> kept = Json.texts(metadata.path("annotations"), this::isRead);
        kept.forEach((key, value) -> {
            if (value.length() > Limits.ANNOTATION_CHARS) {
                throw new BadInput("the annotation " + Text.quote(key) + " is over the limit of "
                        + Limits.ANNOTATION_CHARS + " characters");
            }
        });
        return shareEntries(kept);
    }

    private boolean isRead(String key) {
        for (String prefix : annotationPrefixes) {
            if (key.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }

    /** Only short values: each shared one costs an entry, and long ones seldom repeat. */
    private Map<String, String> shareEntries(Map<String, String> entries) {
        Map<String, String> copy = new HashMap<>();
        entries.forEach((key, value) -> copy.put(share(key), value.length() <= 8 ? share(value) : value));
        return Map.copyOf(copy);
    }

    private String shareText(JsonNode value) {
        String text = Json.text(value);
        return text.isEmpty() ? "" : share(text);
    }

    @SuppressWarnings("unchecked") // the interner returns an equal object
    private <T> T share(T value) {
        return (T) shared.intern(value);
    }
}
