package io.gpuberth.kube;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What a command that changes nothing needs of a cluster. Each method blocks, and fails with {@link ApiException}. */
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
    List<JsonNode> configMaps(String namespace, String label, String value);

    Optional<JsonNode> find(ObjectRef object);

    /** Whether the service account has the right; a null one stands for the caller. */
    boolean allows(@Nullable ObjectRef serviceAccount, Right right);

    /** Whether an API server is behind it, and so RBAC, schedulers and the present time. */
    boolean isLive();

    /** The namespace of the context, or {@code default}. */
    String namespace();

    @Override
    void close();
}
