package io.gpuberth.kube.live;

import static io.gpuberth.kube.ApiException.await;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The one client for a live cluster. A refused {@link ClusterReader} call names the right that is missing. */
public final class KubeClient implements Cluster, ClusterReader {
    private static final String METADATA_ONLY =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

    private final KubeApi api;
    private final String namespace;
    private final ExecutorService threads = Executors.newCachedThreadPool(new NamedThreadFactory("berth-watch"));

    private record BindingBody(String apiVersion, String kind, JsonNode metadata, Map<String, String> target) {}

    private record ResourceAttributes(
            String verb, String group, String resource, String subresource, String namespace) {}

    /** Logs in as kubectl would with these two flags. */
    public KubeClient(@Nullable Path kubeconfig, @Nullable String context) {
        Credentials credentials = KubeConfigs.load(kubeconfig, context);
        this.api = new KubeApi(credentials);
        String stated = credentials.latest().config.getNamespace();
        this.namespace = stated == null || stated.isEmpty() ? "default" : stated;
    }

    @Override
    public Runnable watch(WatchSource source, Watcher watcher) {
        ListWatch watch = new ListWatch(api, source, watcher);
        threads.execute(watch);
        return watch::listAgain;
    }

    @Override
    public CompletableFuture<Versions> versions(WatchSource source) {
        Map<String, Long> byKey = new HashMap<>();
        Consumer<JsonNode> add =
                each -> byKey.put(ObjectRef.of(source.kind(), each).key(), ObjectRef.version(each));
        return CompletableFuture.supplyAsync(
                () -> new Versions(PagedList.forEach(api, source, METADATA_ONLY, add), byKey), threads);
    }

    @Override
    public CompletableFuture<JsonNode> get(ObjectRef object) {
        return api.get(object.path());
    }

    @Override
    public CompletableFuture<JsonNode> patch(MetadataPatch patch) {
        String type = patch.isStrategic() ? KubeApi.STRATEGIC_PATCH : KubeApi.MERGE_PATCH;
        return api.patch(patch.target().path(), type, Map.of("metadata", patch.metadata()));
    }

    @Override
    public CompletableFuture<JsonNode> patchStatus(ObjectRef object, JsonNode mergePatch) {
        return api.patch(object.path() + "/status", KubeApi.MERGE_PATCH, mergePatch);
    }

    @Override
    public CompletableFuture<JsonNode> create(ObjectRef object, JsonNode manifest) {
        return api.post(object.source().path(), manifest);
    }

    @Override
    public CompletableFuture<?> delete(ObjectRef object, String uid) {
        return api.delete(object.path(), Map.of("preconditions", Map.of("uid", uid)));
    }

    @Override
    public CompletableFuture<?> bind(MetadataPatch pod, String node) {
        JsonNode metadata = pod.metadata().put("name", pod.target().name());
        return api.post(
                pod.target().path() + "/binding",
                new BindingBody("v1", "Binding", metadata, Map.of("kind", "Node", "name", node)));
    }

    @Override
    public CompletableFuture<?> record(Event event) {
        return api.post(event.path(), event.json(Instant.now()));
    }

    @Override
    public long list(WatchSource source, Consumer<JsonNode> action) {
        return needing(Right.of("list", source), () -> PagedList.forEach(api, source, KubeApi.JSON, action));
    }

    @Override
    public Optional<JsonNode> find(ObjectRef object) {
        boolean validNamespace = object.kind().equals("Node") || ObjectRef.isName(object.namespace());
        if (!validNamespace || !ObjectRef.isName(object.name())) {
            return Optional.empty();
        }
        try {
            return Optional.of(needing(Right.of("get", object.source()), () -> await(get(object))));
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
        String subresource = resource.length == 2 ? resource[1] : "";
        var attributes =
                new ResourceAttributes(right.verb(), right.group(), resource[0], subresource, right.namespace());
        ObjectNode spec = Json.object().putPOJO("resourceAttributes", attributes);
        if (account != null) {
            spec.put("user", "system:serviceaccount:" + account.namespace() + ":" + account.name())
                    .putArray("groups")
                    .add("system:authenticated")
                    .add("system:serviceaccounts")
                    .add("system:serviceaccounts:" + account.namespace());
        }
        var review = Map.of("apiVersion", "authorization.k8s.io/v1", "kind", kind, "spec", spec);
        String plural = kind.toLowerCase(Locale.ROOT) + "s";
        Right toAsk = new Right("create", "authorization.k8s.io", plural, "");
        JsonNode answer = needing(toAsk, () -> await(api.post("/apis/authorization.k8s.io/v1/" + plural, review)));
        return answer.at("/status/allowed").asBoolean(false);
    }

    /** Returns the object as written. */
    public JsonNode mergePatch(ObjectRef object, JsonNode patch) {
        return await(api.patch(object.path(), KubeApi.MERGE_PATCH, patch));
    }

    @Override
    public CompletableFuture<Boolean> evict(ObjectRef pod, String uid, boolean dryRun) {
        ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
        eviction.putObject("metadata").put("namespace", pod.namespace()).put("name", pod.name());
        eviction.putObject("deleteOptions").putObject("preconditions").put("uid", uid);
        return api.post(pod.path() + "/eviction" + (dryRun ? "?dryRun=All" : ""), eviction)
                .handle((done, failure) -> {
                    ApiException e = failure == null ? null : ApiException.of(failure);
                    if (e == null || e.isNotFound() || e.isConflict()) {
                        return true;
                    }
                    if (e.status() == 429 && e.getMessage().contains(KubeApi.BUDGET_REFUSAL)) {
                        return false;
                    }
                    throw e;
                });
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
        threads.shutdownNow();
        api.close();
    }

    private <T> T needing(Right right, Supplier<T> call) {
        try {
            return call.get();
        } catch (ApiException e) {
            String scope = right.namespace().isEmpty() ? " cluster-wide" : "";
            throw switch (e.status()) {
                case 403 -> new ApiException(403, "your credentials lack the right to " + right + scope);
                case ApiException.NO_REPLY -> new ApiException(e.status(), api.server + ": " + e.getMessage());
                default -> e;
            };
        }
    }
}
