package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a live cluster. A refusal names the right that is missing. */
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
    public void list(WatchSource source, Consumer<JsonNode> action) {
        try {
            Pages.each(api, source, KubeApi.JSON, action);
        } catch (ApiException e) {
            throw named(e, Right.of("list", source));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApiException.of(e);
        }
    }

    @Override
    public List<JsonNode> configMaps(String in, String label, String value) {
        WatchSource source = WatchSource.configMaps(in, "", false);
        String path = source.path() + "?labelSelector=" + URLEncoder.encode(label + "=" + value, UTF_8);
        return await(api.get(path), Right.of("list", source))
                .path("items")
                .valueStream()
                .toList();
    }

    @Override
    public Optional<JsonNode> find(ObjectRef object) {
        if (!ObjectRef.isName(object.namespace()) || !ObjectRef.isName(object.name())) {
            return Optional.empty();
        }
        String version = object.kind().equals("Lease") ? "coordination.k8s.io/v1" : "v1";
        String plural = object.kind().toLowerCase(Locale.ROOT) + "s";
        WatchSource source = new WatchSource(version, object.kind(), plural, object.namespace(), "", "", false);
        try {
            return Optional.of(await(api.get(source.path() + "/" + object.name()), Right.of("get", source)));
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
