package io.gpuberth.kube;

import com.github.benmanes.caffeine.cache.Interner;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Quantity;
import io.gpuberth.input.Text;
import io.gpuberth.model.Lifetime;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Reduces pods and nodes to their facts, sharing what repeats between them. Safe on any thread. */
public final class FactsReader {
    private final List<String> annotationPrefixes;
    private final Interner<Object> shared = Interner.newWeakInterner();

    public FactsReader(Collection<String> annotationPrefixes) {
        this.annotationPrefixes = List.copyOf(annotationPrefixes);
    }

    /** For a pod that a person or the scheduler sent, who can be told what is wrong with it. */
    public PodFacts pod(JsonNode pod) {
        PodFacts facts = podAsStored(pod);
        if (!facts.unreadable().isEmpty()) {
            throw new BadInput(facts.unreadable()).in(facts.ref().toString());
        }
        return facts;
    }

    /** For a pod that the API server holds. It may be running, so an odd field must not hide the others. */
    public PodFacts podAsStored(JsonNode pod) {
        try {
            return readPod(pod);
        } catch (BadInput e) {
            throw e.in(ObjectRef.of("Pod", pod).toString());
        }
    }

    public NodeFacts node(JsonNode node) {
        try {
            return readNode(node);
        } catch (BadInput e) {
            throw e.in(ObjectRef.of("Node", node).toString());
        }
    }

    private PodFacts readPod(JsonNode pod) {
        JsonNode metadata = pod.path("metadata");
        JsonNode status = pod.path("status");
        List<String> faults = new ArrayList<>();
        PodSpec spec = share(spec(pod.path("spec"), faults::add));
        boolean extended =
                spec.containers().stream().anyMatch(each -> !each.limits().isEmpty());
        PodFacts.PodPhase phase = PodFacts.PodPhase.of(pod);
        boolean failed = extended && Json.text(status.path("phase")).equals("Failed");
        return new PodFacts(
                shareText(metadata.path("namespace")),
                Json.text(metadata.path("name")),
                Json.text(metadata.path("uid")),
                ObjectRef.version(pod),
                share(shareEntries(Json.texts(metadata.path("labels"), key -> true))),
                extended ? annotations(metadata, faults::add) : Map.of(),
                spec,
                shareText(pod.path("spec").path("nodeName")),
                phase,
                phase != PodFacts.PodPhase.PENDING || status.hasNonNull("startTime"),
                metadata.hasNonNull("deletionTimestamp"),
                shareText(status.path("nominatedNodeName")),
                extended ? unschedulable(status) : "",
                metadata.path("finalizers")
                        .valueStream()
                        .anyMatch(each -> Json.text(each).equals(PodFacts.FINALIZER)),
                failed ? shareText(status.path("reason")) : "",
                failed ? scheduledAt(status) : 0,
                faults.isEmpty() ? "" : faults.get(0));
    }

    private NodeFacts readNode(JsonNode node) {
        JsonNode metadata = node.path("metadata");
        Map<String, Long> capacity =
                share(Map.copyOf(amounts(node.path("status").path("capacity"), FactsReader::refuse)));
        Map<String, Long> allocatable =
                share(Map.copyOf(amounts(node.path("status").path("allocatable"), FactsReader::refuse)));
        List<NodeTaint> taints = node.path("spec")
                .path("taints")
                .valueStream()
                .map(taint -> share(NodeTaint.read(taint)))
                .toList();
        // The API server defaults allocatable to capacity; a node written by hand may give only one of them.
        return new NodeFacts(
                shareText(metadata.path("name")),
                Json.text(metadata.path("uid")),
                ObjectRef.version(node),
                shareEntries(Json.texts(metadata.path("labels"), key -> true)),
                annotations(metadata, FactsReader::refuse),
                capacity.isEmpty() ? allocatable : capacity,
                allocatable.isEmpty() ? capacity : allocatable,
                taints,
                node.path("spec").path("unschedulable").asBoolean(false),
                shareText(node.path("status").path("nodeInfo").path("kubeletVersion")));
    }

    /** A node that cannot be read offers nothing. */
    private static void refuse(String fault) {
        throw new BadInput(fault);
    }

    private static PodSpec spec(JsonNode spec, Consumer<String> faults) {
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
                requests(resources, faults).forEach((resource, amount) -> {
                    long now = Math.min(Quantity.MAX, steady.getOrDefault(resource, 0L) + amount);
                    peak.merge(resource, now, Math::max);
                    if (lifetime != Lifetime.INIT) {
                        steady.put(resource, now);
                    }
                });
                hostPorts |= container.path("ports").valueStream().anyMatch(port -> port.has("hostPort"));
            }
        }
        peak.putAll(amounts(spec.path("resources").path("requests"), faults));
        amounts(spec.path("overhead"), faults).forEach((resource, amount) -> peak.merge(resource, amount, Long::sum));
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
    private static Map<String, Long> requests(JsonNode resources, Consumer<String> faults) {
        Map<String, Long> requests = amounts(resources.path("limits"), faults);
        requests.putAll(amounts(resources.path("requests"), faults));
        return requests;
    }

    /** An amount that cannot be read counts as the largest. */
    private static Map<String, Long> amounts(JsonNode quantities, Consumer<String> faults) {
        Map<String, Long> amounts = new HashMap<>();
        for (Map.Entry<String, JsonNode> entry : quantities.properties()) {
            String text = Json.text(entry.getValue());
            try {
                amounts.put(
                        entry.getKey(), entry.getKey().equals("cpu") ? Quantity.millis(text) : Quantity.units(text));
            } catch (BadInput e) {
                faults.accept(e.in(Text.line(entry.getKey(), 100)).getMessage());
                amounts.put(entry.getKey(), Quantity.MAX);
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

    private static long scheduledAt(JsonNode status) {
        for (JsonNode condition : status.path("conditions")) {
            if (Json.text(condition.path("type")).equals("PodScheduled")) {
                return seconds(condition.path("lastTransitionTime"));
            }
        }
        // The kubelet's report of a rejection may drop the conditions.
        return seconds(status.path("startTime"));
    }

    private static long seconds(JsonNode time) {
        try {
            return Instant.parse(Json.text(time)).getEpochSecond();
        } catch (DateTimeParseException absent) {
            return 0;
        }
    }

    private Map<String, String> annotations(JsonNode metadata, Consumer<String> faults) {
        Map<String, String> kept = Json.texts(metadata.path("annotations"), this::isRead);
        kept.forEach((key, value) -> {
            if (value.length() > Limits.ANNOTATION_CHARS) {
                faults.accept("the annotation " + Text.quote(key) + " is over the limit of " + Limits.ANNOTATION_CHARS
                        + " characters");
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
