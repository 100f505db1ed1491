package io.gpuberth.kube;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Names an object. The namespace of a node is empty. */
public record ObjectRef(String kind, String namespace, String name) {
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");

    public static ObjectRef pod(String namespace, String name) {
        return new ObjectRef("Pod", namespace, name);
    }

    /** As a user names one: NAME, pod/NAME or NAMESPACE/NAME. Empty if it is none of them. */
    public static Optional<ObjectRef> podArgument(String argument, String namespace) {
        String[] parts = argument.split("/", 2);
        boolean qualified = parts.length == 2 && !Set.of("pod", "pods", "po").contains(parts[0]);
        ObjectRef ref = pod(qualified ? parts[0] : namespace, parts[parts.length - 1]);
        return isName(ref.name) && (!qualified || isName(ref.namespace)) ? Optional.of(ref) : Optional.empty();
    }

    public static ObjectRef node(String name) {
        return new ObjectRef("Node", "", name);
    }

    public static ObjectRef of(String kind, JsonNode object) {
        JsonNode metadata = object.path("metadata");
        return new ObjectRef(kind, Json.text(metadata.path("namespace")), Json.text(metadata.path("name")));
    }

    /** The object's resourceVersion, or 0. Bind assumes that versions compare as numbers, as etcd's do. */
    public static long version(JsonNode object) {
        String version = Json.text(object.path("metadata").path("resourceVersion"));
        try {
            return version.isEmpty() ? 0 : Long.parseLong(version);
        } catch (NumberFormatException e) {
            throw new BadInput("resourceVersion " + Text.quote(version) + " is not a number");
        }
    }

    /** Whether a pod, node or namespace could have this name, which also makes it safe in a URL. */
    public static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }

    public String key() {
        return namespace.isEmpty() ? name : namespace + "/" + name;
    }

    /** Of the built-in kinds that Berth names. */
    public String apiVersion() {
        return switch (kind) {
            case "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet" -> "apps/v1";
            case "Job" -> "batch/v1";
            case "Lease" -> "coordination.k8s.io/v1";
            case "PodDisruptionBudget" -> "policy/v1";
            default -> "v1";
        };
    }

    /** All the objects of its kind in its namespace. */
    public WatchSource source() {
        return new WatchSource(apiVersion(), kind, namespace, "", "", "", false);
    }

    public String path() {
        return source().path() + "/" + name;
    }

    @Override
    public String toString() {
        return kind.toLowerCase(Locale.ROOT) + " " + Text.line(key(), 320);
    }
}
