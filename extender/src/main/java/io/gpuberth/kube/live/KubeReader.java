package io.gpuberth.kube.live;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Blocking calls to a live cluster. A refused read names the right that is missing. */
public final class KubeReader implements ClusterReader {
    private final KubeApi api;
    private final String namespace;

    private record ResourceAttributes(
            String verb, String group, String resource, String subresource, String namespace) {}

    public KubeReader(Credentials credentials) {
        this.api = new KubeApi(credentials);
        String stated = credentials.latest().config.getNamespace();
        this.namespace = stated == null || stated.isEmpty() ? "default" : stated;
    }

    @Override
    public long list(WatchSource source, Consumer<JsonNode> action) {
        try {
            return PagedList.forEach(api, source, KubeApi.JSON, action);
        } catch (ApiException e) {
            throw withContext(e, Right.of("list", source));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApiException.of(e);
        }
    }

    @Override
    public List<JsonNode> configMaps(String inNamespace, String label, String value) {
        List<JsonNode> found = new ArrayList<>();
        list(WatchSource.of("ConfigMap", inNamespace).withLabels(label + "=" + value), found::add);
        return found;
    }

    @Override
    public Optional<JsonNode> find(ObjectRef object) {
        boolean validNamespace = object.kind().equals("Node") || ObjectRef.isName(object.namespace());
        if (!validNamespace || !ObjectRef.isName(object.name())) {
            return Optional.empty();
        }
        try {
            return Optional.of(await(api.get(object.path()), Right.of("get", object.source())));
        } catch (ApiException e) {
            if (e.isNotFound()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** A review is posted, but the API server stores nothing. */
    @Override
    public boolean allows(@Nullable ObjectRef account, Right right) {
        String kind = account == null ? "SelfSubjectAccessReview" : "SubjectAccessReview";
        String[] resource = right.resource().split("/", 2);
        ObjectNode spec = Json.object()
                .putPOJO(
                        "resourceAttributes",
                        new ResourceAttributes(
                                right.verb(),
                                right.group(),
                                resource[0],
                                resource.length == 2 ? resource[1] : "",
                                right.namespace()));
        if (account != null) {
            spec.put("user", "system:serviceaccount:" + account.namespace() + ":" + account.name())
                    .putArray("groups")
                    .add("system:authenticated")
                    .add("system:serviceaccounts")
                    .add("system:serviceaccounts:" + account.namespace());
        }
        var review = Map.of("apiVersion", "authorization.k8s.io/v1", "kind", kind, "spec", spec);
        String plural = kind.toLowerCase(Locale.ROOT) + "s";
        return await(
                        api.post("/apis/authorization.k8s.io/v1/" + plural, review),
                        new Right("create", "authorization.k8s.io", plural, ""))
                .at("/status/allowed")
                .asBoolean(false);
    }

    /** Returns the object as written. */
    public JsonNode mergePatch(ObjectRef object, JsonNode patch) {
        return await(api.patch(object.path(), KubeApi.MERGE_PATCH, patch));
    }

    /** Returns false if a disruption budget refuses. A pod that is gone, or has another UID, counts as evicted. */
    public boolean evict(ObjectRef pod, String uid) {
        ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
        eviction.putObject("metadata").put("namespace", pod.namespace()).put("name", pod.name());
        eviction.putObject("deleteOptions").putObject("preconditions").put("uid", uid);
        return RetryAfter.blocking(() -> {
            try {
                api.write("POST", pod.path() + "/eviction", KubeApi.JSON, eviction);
                return true;
            } catch (ApiException e) {
                if (e.isNotFound() || e.isConflict()) {
                    return true;
                }
                // A budget's 429 may carry a Retry-After too, but is an answer and not to be waited out.
                if (e.status() == 429 && e.getMessage().contains("disruption budget")) {
                    return false;
                }
                throw e;
            }
        });
    }

    public void record(Event event) {
        await(api.post(event.path(), event.json(Instant.now())));
    }

    @Override
    public boolean isLive() {
        return true;
    }

    @Override
    public String namespace() {
        return namespace;
    }

    @Override
    public void close() {
        api.close();
    }

    private JsonNode await(CompletableFuture<JsonNode> request, Right needed) {
        try {
            return await(request);
        } catch (ApiException e) {
            throw withContext(e, needed);
        }
    }

    private static <T> T await(CompletableFuture<T> request) {
        try {
            return request.join();
        } catch (CompletionException e) {
            throw ApiException.of(e);
        }
    }

    private ApiException withContext(ApiException failure, Right needed) {
        return switch (failure.status()) {
            case 403 ->
                new ApiException(
                        403,
                        "your credentials lack the right to " + needed
                                + (needed.namespace().isEmpty() ? " cluster-wide" : ""));
            case ApiException.NO_REPLY ->
                new ApiException(failure.status(), api.server() + ": " + failure.getMessage());
            default -> failure;
        };
    }
}
