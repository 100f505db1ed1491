package io.gpuberth.kube;

import io.gpuberth.input.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What a command that changes nothing needs of a cluster. Each method blocks, and fails with {@link ApiException}.
 * The defaults are for a cluster file.
 */
public interface ClusterReader extends AutoCloseable {
    /** One thing that RBAC allows or refuses. The resource may name a subresource; an empty namespace means all. */
    record Right(String verb, String group, String resource, String namespace) {
        public static Right of(String verb, WatchSource source) {
            int slash = source.apiVersion().indexOf('/');
            return new Right(
                    verb, source.apiVersion().substring(0, Math.max(0, slash)), source.plural(), source.namespace());
        }

        @Override
        public String toString() {
            return verb + " " + resource + (group.isEmpty() ? "" : "." + group)
                    + (namespace.isEmpty() ? "" : " in " + namespace);
        }
    }

    /** Returns the version of the list. */
    long list(WatchSource source, Consumer<JsonNode> action);

    /** The ConfigMaps with this label, in one namespace or, for an empty one, in all. */
    default List<JsonNode> configMaps(String namespace, String label, String value) {
        List<JsonNode> found = new ArrayList<>();
        list(WatchSource.of("ConfigMap", namespace).withLabels(label + "=" + value), found::add);
        // A cluster file ignores selectors.
        found.removeIf(
                each -> !Json.text(each.at("/metadata/labels").path(label)).equals(value));
        return found;
    }

    Optional<JsonNode> find(ObjectRef object);

    /** Whether the service account has the right; a null one stands for the caller. */
    default boolean allows(@Nullable ObjectRef serviceAccount, Right right) {
        return true;
    }

    /** Whether an API server is behind it, and so RBAC, schedulers and the present time. */
    default boolean isLive() {
        return false;
    }

    /** The namespace of the context, or {@code default}. */
    default String namespace() {
        return "default";
    }

    @Override
    void close();
}
