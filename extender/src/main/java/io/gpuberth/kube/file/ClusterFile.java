package io.gpuberth.kube.file;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.ObjectRef;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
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
                    Stream.of("Pod", "Node", "ConfigMap", "ResourceQuota", "PodDisruptionBudget", "DeviceConfig"),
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
            if (!WORKLOADS.contains(kind(object))) {
                add(object, objects, checker);
            } else if (!(hasOwnedPods && metadata.has("uid")) && !metadata.has("ownerReferences")) {
                pods(object).forEach(pod -> add(pod, objects, checker));
            }
        }
        return List.copyOf(objects.values());
    }

    /** As {@link #objects}, but each workload gives one pod under its own name, however many replicas it has. */
    public static List<JsonNode> templates(List<JsonNode> documents, FactsReader checker) {
        List<ObjectNode> found = new ArrayList<>();
        documents.forEach(document -> collect(document, "", found));
        List<JsonNode> objects = new ArrayList<>();
        for (ObjectNode object : found) {
            Map<ObjectRef, JsonNode> checked = new HashMap<>();
            add(WORKLOADS.contains(kind(object)) ? pod(object, "") : object, checked, checker);
            objects.addAll(checked.values());
        }
        return objects;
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
        if (!kind(object).equals("Node")) {
            metadata.put("namespace", namespace.isEmpty() ? "default" : namespace);
        }
        return object;
    }

    private static JsonNode workloadSpec(ObjectNode workload) {
        ObjectRef ref = ObjectRef.of(kind(workload), workload);
        JsonNode spec = ref.kind().equals("CronJob") ? workload.at("/spec/jobTemplate/spec") : workload.path("spec");
        if (!spec.path("template").isObject()) {
            throw new BadInput(ref + " has no pod template");
        }
        return spec;
    }

    private static ObjectNode pod(ObjectNode workload, String suffix) {
        ObjectRef ref = ObjectRef.of(kind(workload), workload);
        ObjectNode template = (ObjectNode) workloadSpec(workload).path("template");
        ObjectNode pod = template.deepCopy().put("kind", "Pod");
        try {
            mapping(pod, "metadata").put("name", ref.name() + suffix).put("namespace", ref.namespace());
        } catch (BadInput e) {
            throw e.in(ref.toString());
        }
        return pod;
    }

    private static List<ObjectNode> pods(ObjectNode workload) {
        return IntStream.range(0, replicas(workload))
                .mapToObj(i -> pod(workload, "-" + i))
                .toList();
    }

    private static int replicas(ObjectNode workload) {
        ObjectRef ref = ObjectRef.of(kind(workload), workload);
        JsonNode spec = workloadSpec(workload);
        try {
            Fields fields = new Fields(spec);
            return ref.kind().endsWith("Job")
                    ? Math.min(
                            fields.number("parallelism", 1, MAX_REPLICAS),
                            fields.number("completions", MAX_REPLICAS, 999_999_999))
                    : fields.number("replicas", 1, MAX_REPLICAS);

        } catch (BadInput e) {
            throw e.in(ref.toString());
        }
    }

    private static void add(ObjectNode object, Map<ObjectRef, JsonNode> objects, FactsReader checker) {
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
        if (objects.put(ref, object) != null) {
            throw new BadInput(ref + " is given twice");
        }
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
