package io.gpuberth.kube.file;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.ObjectRef;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects in {@code kubectl get} output or in manifests, with each workload turned into its pods. */
public final class ClusterFile {
    private static final int MAX_REPLICAS = 10_000;
    private static final Pattern KIND = Pattern.compile("[A-Za-z][-A-Za-z0-9]{0,62}");
    private static final Set<String> WORKLOADS =
            Set.of("Deployment", "ReplicaSet", "StatefulSet", "ReplicationController", "Job", "CronJob", "DaemonSet");
    private static final List<String> KINDS = Stream.concat(
                    Stream.of(
                            "Pod",
                            "Node",
                            "ConfigMap",
                            "ResourceQuota",
                            "PodDisruptionBudget",
                            "DeviceConfig",
                            "PersistentVolumeClaim",
                            "PersistentVolume",
                            "DeviceClass",
                            "ResourceSlice"),
                    WORKLOADS.stream())
            .toList();

    private ClusterFile() {}

    /** Each object has a kind, a name and, unless it is a Node, a namespace. Kinds that Berth never reads are left out. */
    public static List<JsonNode> read(Path file, FactsReader checker) {
        List<JsonNode> documents = YamlFile.read(file);
        try {
            return objects(documents, checker);
        } catch (BadInput e) {
            throw e.in(file.toString());
        }
    }

    public static List<JsonNode> objects(List<JsonNode> documents, FactsReader checker) {
        List<ObjectNode> found = new ArrayList<>();
        documents.forEach(document -> collect(document, "", found));
        // In a dump of a live cluster, a workload's pods are there already.
        boolean hasOwnedPods = found.stream()
                .anyMatch(object ->
                        kind(object).equals("Pod") && object.path("metadata").has("ownerReferences"));
        Map<ObjectRef, JsonNode> objects = new LinkedHashMap<>();
        for (ObjectNode object : found) {
            JsonNode metadata = object.path("metadata");
            boolean hasItsPods = (hasOwnedPods && metadata.has("uid")) || metadata.has("ownerReferences");
            if (WORKLOADS.contains(kind(object)) && hasItsPods) {
                // A plan of moves asks a pod's controller whether it would replace the pod.
                if (!Set.of("Deployment", "DaemonSet", "CronJob").contains(kind(object))) {
                    objects.put(ObjectRef.of(kind(object), object), object);
                }
                continue;
            }
            for (ObjectNode each : expand(object, true)) {
                ObjectRef ref = ObjectRef.of(kind(each), each);
                if (objects.put(ref, checked(each, checker)) != null) {
                    throw new BadInput(ref + " is given twice");
                }
            }
        }
        return List.copyOf(objects.values());
    }

    /** As {@link #objects}, but each workload gives one pod under its own name, however many replicas it has. */
    public static List<JsonNode> templates(List<JsonNode> documents, FactsReader checker) {
        List<ObjectNode> found = new ArrayList<>();
        documents.forEach(document -> collect(document, "", found));
        return found.stream()
                .map(object -> checked(expand(object, false).get(0), checker))
                .toList();
    }

    public static String kind(JsonNode object) {
        return Json.text(object.path("kind"));
    }

    private static void collect(JsonNode document, String listedKind, List<ObjectNode> found) {
        if (document.isArray() || document.has("items")) {
            String kind = kind(document).replaceFirst("List$", "");
            (document.isArray() ? document : document.path("items")).forEach(item -> collect(item, kind, found));
            return;
        }
        if (!(document instanceof ObjectNode object)) {
            throw new BadInput("expected Kubernetes objects, as from kubectl get -o yaml, but found "
                    + Text.quote(document.toString()));
        }
        String stated = kind(object).isBlank() ? listedKind : kind(object).strip();
        String kind = stated.isEmpty() ? inferredKind(object) : stated;
        if (!KIND.matcher(kind).matches()) {
            throw new BadInput(Text.quote(kind) + " is not a kind, which has only ASCII letters and digits");
        }
        Optional<String> known = Text.nearest(kind, KINDS);
        if (known.filter(kind::equalsIgnoreCase).isPresent()) {
            found.add(named(object.put("kind", known.get()), found.size()));
        } else if (known.isPresent() && !Json.text(object.path("apiVersion")).contains(".") && !kind.equals("Role")) {
            // A group with a dot may have any kind. Role, which is near Node, is in one.
            throw new BadInput("the kind " + Text.quote(kind) + " is unknown. Did you mean " + known.get() + "?");
        }
    }

    private static String inferredKind(JsonNode object) {
        JsonNode spec = object.path("spec");
        if (spec.has("containers")) {
            return "Pod";
        }
        if (spec.has("template")) {
            return spec.has("replicas") ? "Deployment" : "Job";
        }
        if (object.path("status").has("capacity") || object.path("status").has("allocatable")) {
            return "Node";
        }
        throw new BadInput(
                "an object has no kind, and is not plainly a node, pod or workload: " + Text.quote(object.toString()));
    }

    private static ObjectNode named(ObjectNode object, int position) {
        ObjectNode metadata = mapping(object, "metadata");
        String name = Json.text(metadata.path("name")).strip();
        String prefix = Json.text(metadata.path("generateName"));
        name = name.isEmpty() && !prefix.isEmpty() ? prefix + position : name;
        String namespace = Json.text(metadata.path("namespace")).strip();
        if (!ObjectRef.isName(name) || !(namespace.isEmpty() || ObjectRef.isName(namespace))) {
            throw new BadInput("a " + kind(object)
                    + " needs a name and namespace of lower-case letters, digits, dots and dashes, not "
                    + Text.quote(ObjectRef.isName(name) ? namespace : name));
        }
        metadata.put("name", name).remove(List.of("managedFields", "resourceVersion", "namespace"));
        if (!Set.of("Node", "PersistentVolume", "DeviceClass", "ResourceSlice").contains(kind(object))) {
            metadata.put("namespace", namespace.isEmpty() ? "default" : namespace);
        }
        return object;
    }

    /** The pods of a workload, or any other object as it is. */
    private static List<ObjectNode> expand(ObjectNode object, boolean allReplicas) {
        ObjectRef ref = ObjectRef.of(kind(object), object);
        if (!WORKLOADS.contains(ref.kind())) {
            return List.of(object);
        }
        JsonNode spec = ref.kind().equals("CronJob") ? object.at("/spec/jobTemplate/spec") : object.path("spec");
        if (!(spec.path("template") instanceof ObjectNode template)) {
            throw new BadInput(ref + " has no pod template");
        }
        List<ObjectNode> pods = new ArrayList<>();
        try {
            int count = allReplicas ? replicas(ref.kind(), new Fields(spec)) : 1;
            for (int i = 0; i < count; i++) {
                ObjectNode pod = template.deepCopy().put("kind", "Pod");
                String name = allReplicas ? ref.name() + "-" + i : ref.name();
                mapping(pod, "metadata").put("name", name).put("namespace", ref.namespace());
                // The pod has no controller here to name its group.
                if (pod.at("/metadata/annotations") instanceof ObjectNode annotations
                        && annotations.has(GroupMembership.SIZE)
                        && !annotations.has(GroupMembership.NAME)) {
                    annotations.put(GroupMembership.NAME, ref.kind() + "/" + ref.name());
                }
                pods.add(pod);
            }
        } catch (BadInput e) {
            throw e.in(ref.toString());
        }
        return pods;
    }

    private static int replicas(String kind, Fields spec) {
        if (!kind.endsWith("Job")) {
            return spec.number("replicas", 1, MAX_REPLICAS);
        }
        int parallelism = spec.number("parallelism", 1, MAX_REPLICAS);
        return Math.min(parallelism, spec.number("completions", MAX_REPLICAS, 999_999_999));
    }

    private static JsonNode checked(ObjectNode object, FactsReader checker) {
        ObjectRef ref = ObjectRef.of(kind(object), object);
        try {
            mapping(mapping(object, "metadata"), "annotations");
            mapping(mapping(object, "metadata"), "labels");
            if (ref.kind().equals("Pod")) {
                checkSpec(mapping(object, "spec"));
            } else if (ref.kind().equals("Node")) {
                mapping(mapping(object, "status"), "capacity");
                mapping(mapping(object, "status"), "allocatable");
            }
        } catch (BadInput e) {
            throw e.in(ref.toString());
        }
        if (ref.kind().equals("Pod")) {
            checker.pod(object);
        } else if (ref.kind().equals("Node")) {
            checker.node(object);
        }
        return object;
    }

    /** Limits that are indented wrongly would otherwise pass for a pod that asks for nothing. */
    private static void checkSpec(JsonNode spec) {
        if (!spec.path("containers").isArray() || spec.path("containers").isEmpty()) {
            throw new BadInput("spec.containers must be a list of containers");
        }
        for (JsonNode amounts : spec.path("resources")) {
            for (String resource : amounts.propertyNames()) {
                if (resource.contains("/")) {
                    throw new BadInput(Text.quote(resource) + " belongs under a container; check the indentation");
                }
            }
        }
        checkContainers(spec.path("containers"));
        checkContainers(spec.path("initContainers"));
    }

    private static void checkContainers(JsonNode containers) {
        for (JsonNode container : containers) {
            if (!(container instanceof ObjectNode fields) || container.has("limits")) {
                throw new BadInput("each container must be a mapping, with its limits under resources");
            }
            ObjectNode resources = mapping(fields, "resources");
            mapping(resources, "limits");
            mapping(resources, "requests");
            if (!Set.of("limits", "requests", "claims").containsAll(resources.propertyNames())) {
                throw new BadInput(
                        "a container's resources may hold only limits, requests and claims; check the indentation");
            }
        }
    }

    private static ObjectNode mapping(ObjectNode parent, String field) {
        if (parent.hasNonNull(field) && !parent.path(field).isObject()) {
            throw new BadInput(field + " must be a mapping, not "
                    + Text.quote(parent.path(field).toString()));
        }
        return parent.withObjectProperty(field);
    }
}
