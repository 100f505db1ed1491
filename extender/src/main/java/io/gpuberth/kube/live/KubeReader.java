package io.gpuberth.kube.live;

import io.fabric8.kubernetes.client.Config;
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
    private final String server;
    private final String namespace;

    public KubeReader(Config config) {
        this.api = new KubeApi(config);
        this.server = config.getMasterUrl();
        String stated = config.getNamespace();
        this.namespace = stated == null || stated.isEmpty() ? "default" : stated;
    }

    @Override
    public long list(WatchSource source, Consumer<JsonNode> action) {
        try {
            return Pages.each(api, source, KubeApi.JSON, action);
        } catch (ApiException e) {
            throw named(e, Right.of("list", source));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApiException.of(e);
        }
    }

    @Override
    public List<JsonNode> configMaps(String in, String label, String value) {
        List<JsonNode> found = new ArrayList<>();
        list(WatchSource.of("ConfigMap", in).withLabels(label + "=" + value), found::add);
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
        ObjectNode review =
                Json.object().put("apiVersion", "authorization.k8s.io/v1").put("kind", kind);
        ObjectNode spec = review.putObject("spec");
        String[] resource = right.resource().split("/", 2);
        spec.putObject("resourceAttributes")
                .put("verb", right.verb())
                .put("group", right.group())
                .put("resource", resource[0])
                .put("subresource", resource.length == 2 ? resource[1] : "")
                .put("namespace", right.namespace());
        if (account != null) {
            spec.put("user", "system:serviceaccount:" + account.namespace() + ":" + account.name())
                    .putArray("groups")
                    .add("system:authenticated")
                    .add("system:serviceaccounts")
                    .add("system:serviceaccounts:" + account.namespace());
        }
        String plural = kind.toLowerCase(Locale.ROOT) + "s";
        return await(
                        api.create("/apis/authorization.k8s.io/v1/" + plural, review),
                        new Right("create", "authorization.k8s.io", plural, ""))
                .at("/status/allowed")
                .asBoolean(false);
    }

    /** Returns the object as written. */
    public JsonNode mergePatch(ObjectRef object, JsonNode patch) {
        return await(api.patch(object.path(), patch));
    }

    /** Returns false if a disruption budget refuses. A pod that is gone, or has another UID, counts as evicted. */
    public boolean evict(ObjectRef pod, String uid) {
        ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
        eviction.putObject("metadata").put("namespace", pod.namespace()).put("name", pod.name());
        eviction.putObject("deleteOptions").putObject("preconditions").put("uid", uid);
        return RetryAfter.blocking(() -> {
            try {
                api.postOnce(pod.path() + "/eviction", eviction);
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
            return request.join();
        } catch (CompletionException e) {
            throw named(ApiException.of(e), needed);
        }
    }

    private static <T> T await(CompletableFuture<T> request) {
        try {
            return request.join();
        } catch (CompletionException e) {
            throw ApiException.of(e);
        }
    }

    private ApiException named(ApiException failure, Right needed) {
        return switch (failure.status()) {
            case 403 ->
                new ApiException(
                        403,
                        "your credentials lack the right to " + needed
                                + (needed.namespace().isEmpty() ? " cluster-wide" : ""));
            case 401 -> new ApiException(401, server + " does not accept your credentials; log in again");
            case ApiException.NO_REPLY -> new ApiException(failure.status(), server + ": " + failure.getMessage());
            default -> failure;
        };
    }
}
