package io.gpuberth.kube;

import com.github.benmanes.caffeine.cache.Interner;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reduces pods and nodes to their facts, sharing what repeats between them. Safe on any thread. */
public final class FactsReader {
    /** Kept besides the vendors' annotations. */
    private static final List<String> OTHER_PREFIXES =
            List.of("cluster-autoscaler.kubernetes.io/", "karpenter.sh/do-not-", "kueue.x-k8s.io/pod-group-");

    private final List<String> annotationPrefixes;
    private final Interner<Object> shared = Interner.newWeakInterner();

    public FactsReader(Collection<String> annotationPrefixes) {
        this.annotationPrefixes = Stream.concat(annotationPrefixes.stream(), OTHER_PREFIXES.stream())
                .toList();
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
        PodSpec spec = share(spec(pod, faults::add));
        Controller controller = Controller.of(metadata);
        boolean extended =
                spec.containers().stream().anyMatch(each -> !each.limits().isEmpty());
        PodFacts.PodPhase phase = PodFacts.PodPhase.of(pod);
        boolean failed = extended && Json.text(status.path("phase")).equals("Failed");
        boolean reported = phase != PodFacts.PodPhase.PENDING || status.hasNonNull("startTime");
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
                reported,
                metadata.hasNonNull("deletionTimestamp"),
                shareText(status.path("nominatedNodeName")),
                extended ? unschedulable(status) : "",
                metadata.path("finalizers")
                        .valueStream()
                        .anyMatch(each -> Json.text(each).equals(PodFacts.FINALIZER)),
                failed ? shareText(status.path("reason")) : "",
                failed ? scheduledAt(status) : 0,
                extended ? seconds(metadata.path("creationTimestamp")) : 0,
                controller == null ? null : share(controller),
                extended ? volumeClaims(pod) : List.of(),
                extended ? gang(pod) : "",
                GroupMembership.read(pod, controller, this::share),
                reported ? WaitingFacts.NONE : WaitingFacts.read(pod, this::share),
                status.hasNonNull("extendedResourceClaimStatus"),
                faults.isEmpty() ? "" : faults.get(0));
    }

    private NodeFacts readNode(JsonNode node) {
        JsonNode metadata = node.path("metadata");
        Map<String, Long> capacity =
                share(Map.copyOf(PodRequests.amounts(node.path("status").path("capacity"), FactsReader::refuse)));
        Map<String, Long> allocatable =
                share(Map.copyOf(PodRequests.amounts(node.path("status").path("allocatable"), FactsReader::refuse)));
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
                node.path("status")
                        .path("conditions")
                        .valueStream()
                        .noneMatch(each -> Json.text(each.path("type")).equals("Ready")
                                && !Json.text(each.path("status")).equals("True")),
                shareText(node.path("status").path("nodeInfo").path("kubeletVersion")));
    }

    /** A node that cannot be read offers nothing. */
    private static void refuse(String fault) {
        throw new BadInput(fault);
    }

    private static PodSpec spec(JsonNode pod, Consumer<String> faults) {
        JsonNode spec = pod.path("spec");
        List<PodSpec.Container> containers = new ArrayList<>();
        boolean hostPorts = false;
        for (String list : List.of("initContainers", "containers")) {
            for (JsonNode container : spec.path(list)) {
                JsonNode resources = container.path("resources");
                Map<String, String> limits = Json.texts(resources.path("requests"), key -> key.contains("/"));
                limits.putAll(Json.texts(resources.path("limits"), key -> key.contains("/")));
                containers.add(new PodSpec.Container(
                        Json.text(container.path("name")), PodRequests.lifetime(list, container), Map.copyOf(limits)));
                hostPorts |= container.path("ports").valueStream().anyMatch(port -> port.has("hostPort"));
            }
        }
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
                PodRequests.of(pod, faults),
                Json.text(spec.path("schedulerName")),
                spec.path("priority").asInt(0),
                Json.text(spec.path("priorityClassName")),
                !Json.text(spec.path("preemptionPolicy")).equals("Never"),
                spec.hasNonNull("activeDeadlineSeconds"),
                hostPorts
                        || claims
                        || repels
                        || !affinity.path("podAffinity").isEmpty()
                        || !spec.path("topologySpreadConstraints").isEmpty(),
                repels);
    }

    /** An ephemeral volume's claim is named after the pod. */
    private static List<String> volumeClaims(JsonNode pod) {
        List<String> claims = new ArrayList<>();
        for (JsonNode volume : pod.path("spec").path("volumes")) {
            if (volume.hasNonNull("persistentVolumeClaim")) {
                claims.add(Json.text(volume.at("/persistentVolumeClaim/claimName")));
            } else if (volume.hasNonNull("ephemeral")) {
                claims.add(Json.text(pod.at("/metadata/name")) + "-" + Json.text(volume.path("name")));
            }
        }
        return List.copyOf(claims);
    }

    /** By the names of Kubernetes' own gangs, the coscheduling plugin and Koordinator. */
    private static String gang(JsonNode pod) {
        JsonNode workload = pod.at("/spec/workloadRef");
        return Stream.of(
                        Json.text(pod.at("/spec/schedulingGroup/podGroupName")),
                        workload.isObject() ? workload.toString() : "",
                        Json.text(pod.at("/metadata/labels").path("scheduling.x-k8s.io/pod-group")),
                        Json.text(pod.at("/metadata/labels").path("pod-group.scheduling.sigs.k8s.io")),
                        Json.text(pod.at("/metadata/annotations").path("gang.scheduling.koordinator.sh/name")))
                .filter(name -> !name.isEmpty())
                .findFirst()
                .orElse("");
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

    static long seconds(JsonNode time) {
        if (time.isMissingNode()) {
            return 0;
        }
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
