package io.gpuberth.kube.file;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.ObjectRef;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects in {@code kubectl get} output or in manifests, with each workload turned into its pods. */
public final class ClusterFile {

    private static final Pattern KIND = Pattern.compile("[A-Za-z][-A-Za-z0-9]{0,62}");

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
                    PodTemplates.BUILT_IN.stream())
            .toList();

    private ClusterFile() {}

    /** Each object has a kind, a name and, unless it is a Node, a namespace. Kinds that Berth never reads are left out. */
    public static List<JsonNode> read(Path file, FactsReader checker) {
        return read(file, checker, object -> {}, template -> {}, skipped -> {});
    }

    /** Also tells of each object as written, of each workload's templates, and of each document that is left out. */
    public static List<JsonNode> read(
            Path file,
            FactsReader checker,
            Consumer<JsonNode> written,
            Consumer<PodTemplate> templates,
            Consumer<SkippedDocument> skipped) {
        List<JsonNode> documents = YamlFile.read(file);
        try {
            List<ObjectNode> found = collect(documents, "default");
            if (found.isEmpty()) {
                throw new BadInput("holds no objects; if kubectl wrote it, that command failed or found nothing");
            }
            found.forEach(written);
            return objects(found, checker, templates, skipped);
        } catch (BadInput e) {
            throw e.in(file.toString());
        }
    }

    public static List<JsonNode> objects(List<JsonNode> documents, FactsReader checker) {
        return objects(collect(documents, "default"), checker, template -> {}, skipped -> {});
    }

    private static List<JsonNode> objects(
            List<ObjectNode> found,
            FactsReader checker,
            Consumer<PodTemplate> templates,
            Consumer<SkippedDocument> skipped) {
        // In a dump of a live cluster, a workload's pods are there already.
        boolean hasOwnedPods = found.stream()
                .anyMatch(object ->
                        kind(object).equals("Pod") && object.path("metadata").has("ownerReferences"));
        Map<ObjectRef, JsonNode> objects = new LinkedHashMap<>();
        for (ObjectNode object : found) {
            JsonNode metadata = object.path("metadata");
            if (isStored(object)) {
                put(objects, checked(object, checker));
            } else if (!(hasOwnedPods && metadata.has("uid")) && !metadata.has("ownerReferences")) {
                for (PodTemplate template : templates(object, found, checker, skipped)) {
                    templates.accept(template);
                    template.pods().forEach(pod -> put(objects, pod));
                }
            } else if (Set.of("ReplicaSet", "StatefulSet", "ReplicationController", "Job")
                    .contains(kind(object))) {
                // A plan of moves asks a pod's controller whether it would replace the pod.
                objects.put(ObjectRef.of(kind(object), object), object);
            }
        }
        return List.copyOf(objects.values());
    }

    /** The documents as manifests that have yet to be applied, in this namespace unless they name one. */
    public static Workloads workloads(List<JsonNode> documents, String namespace, FactsReader checker) {
        List<ObjectNode> found = collect(documents, namespace.isEmpty() ? "default" : namespace);
        Set<String> uids = found.stream()
                .map(each -> Json.text(each.at("/metadata/uid")))
                .filter(uid -> !uid.isEmpty())
                .collect(Collectors.toSet());
        List<PodTemplate> templates = new ArrayList<>();
        Set<String> claims = new HashSet<>();
        List<JsonNode> quotas = new ArrayList<>();
        List<SkippedDocument> skipped = new ArrayList<>();
        for (ObjectNode object : found) {
            if (kind(object).equals("PersistentVolumeClaim")) {
                claims.add(ObjectRef.of(kind(object), object).key());
            } else if (object.at("/metadata/ownerReferences")
                    .valueStream()
                    .anyMatch(owner -> uids.contains(Json.text(owner.path("uid"))))) {
                skipped.add(SkippedDocument.because(object, "its owner is in the file"));
            } else if (kind(object).equals("Pod")) {
                templates.add(new PodTemplate(checked(object, checker), "Pod", 1, 1, ""));
            } else if (kind(object).equals("ResourceQuota")) {
                quotas.add(object);
            } else if (isStored(object)) {
                skipped.add(SkippedDocument.because(object, "it makes no pod"));
            } else {
                templates.addAll(templates(object, found, checker, skipped::add));
            }
        }
        return new Workloads(templates, claims, quotas, skipped, List.copyOf(found));
    }

    private static List<PodTemplate> templates(
            ObjectNode workload, List<ObjectNode> file, FactsReader checker, Consumer<SkippedDocument> skipped) {
        List<PodTemplate> templates = PodTemplates.of(workload, file);
        if (templates.isEmpty()) {
            skipped.accept(SkippedDocument.withoutPods(workload));
        } else if (!PodTemplates.isKnown(workload)) {
            SkippedDocument.beyond(workload, templates).ifPresent(skipped);
        }
        templates.forEach(template -> checked(named(template.pod(), "", 0), checker));
        return templates;
    }

    /** Whether Berth reads the object itself. */
    private static boolean isStored(JsonNode object) {
        return KINDS.contains(kind(object)) && !PodTemplates.BUILT_IN.contains(kind(object));
    }

    private static void put(Map<ObjectRef, JsonNode> objects, JsonNode object) {
        ObjectRef ref = ObjectRef.of(kind(object), object);
        if (objects.put(ref, object) != null) {
            throw new BadInput(ref + " is given twice");
        }
    }

    public static String kind(JsonNode object) {
        return Json.text(object.path("kind"));
    }

    private static List<ObjectNode> collect(List<JsonNode> documents, String namespace) {
        List<ObjectNode> found = new ArrayList<>();
        documents.forEach(document -> collect(document, "", namespace, found));
        return found;
    }

    private static void collect(JsonNode document, String listedKind, String namespace, List<ObjectNode> found) {
        if (document.isArray() || document.has("items")) {
            String kind = kind(document).replaceFirst("List$", "");
            (document.isArray() ? document : document.path("items"))
                    .forEach(item -> collect(item, kind, namespace, found));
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
            found.add(named(object.put("kind", known.get()), namespace, found.size()));
        } else if (known.isPresent() && !Json.text(object.path("apiVersion")).contains(".") && !kind.equals("Role")) {
            // A group with a dot may have any kind. Role, which is near Node, is in one.
            throw new BadInput("the kind " + Text.quote(kind) + " is unknown. Did you mean " + known.get() + "?");
        } else {
            // Its name need be a pod's only if it makes pods.
            found.add(completed(object.put("kind", kind), namespace, found.size()));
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

    private static ObjectNode completed(ObjectNode object, String defaultNamespace, int position) {
        ObjectNode metadata = mapping(object, "metadata");
        String name = Json.text(metadata.path("name")).strip();
        String prefix = Json.text(metadata.path("generateName"));
        String namespace = Json.text(metadata.path("namespace")).strip();
        metadata.put("name", name.isEmpty() && !prefix.isEmpty() ? prefix + position : name)
                .put("namespace", namespace.isEmpty() ? defaultNamespace : namespace)
                .remove(List.of("managedFields", "resourceVersion"));
        return object;
    }

    private static ObjectNode named(ObjectNode object, String defaultNamespace, int position) {
        ObjectRef ref = ObjectRef.of(kind(object), completed(object, defaultNamespace, position));
        if (!ObjectRef.isName(ref.name()) || !ObjectRef.isName(ref.namespace())) {
            throw new BadInput("a " + kind(object)
                    + " needs a name and namespace of lower-case letters, digits, dots and dashes, not "
                    + Text.quote(ObjectRef.isName(ref.name()) ? ref.namespace() : ref.name()));
        }
        if (Set.of("Node", "PersistentVolume", "DeviceClass", "ResourceSlice").contains(kind(object))) {
            object.withObjectProperty("metadata").remove("namespace");
        }
        return object;
    }

    private static ObjectNode checked(ObjectNode object, FactsReader checker) {
        ObjectRef ref = ObjectRef.of(kind(object), object);
        try {
            mapping(mapping(object, "metadata"), "annotations");
            mapping(mapping(object, "metadata"), "labels");
            if (ref.kind().equals("Pod")) {
                checkSpec(mapping(object, "spec"));
            } else if (ref.kind().equals("Node")) {
                // A node written by hand may give only one of the two, and Berth itself adds to both.
                ObjectNode capacity = mapping(mapping(object, "status"), "capacity");
                ObjectNode allocatable = mapping(mapping(object, "status"), "allocatable");
                if (capacity.isEmpty() || allocatable.isEmpty()) {
                    allocatable.setAll(capacity);
                    capacity.setAll(allocatable);
                }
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

    static ObjectNode mapping(ObjectNode parent, String field) {
        if (parent.hasNonNull(field) && !parent.path(field).isObject()) {
            throw new BadInput(field + " must be a mapping, not "
                    + Text.quote(parent.path(field).toString()));
        }
        return parent.withObjectProperty(field);
    }
}
