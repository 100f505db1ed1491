package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.EventList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.Eviction;
import io.fabric8.kubernetes.api.model.policy.v1.EvictionBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.PodOutline;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.kube.live.KubeReader;
import io.gpuberth.kube.live.RetryAfter;
import io.gpuberth.model.amd.Tenant;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** The AMD nodes of a cluster, read afresh each time. Calls block, and fail with {@link ApiException}. */
public final class AmdNodeClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(AmdNodeClient.class);
    private static final String LIVE = ",status.phase!=Succeeded,status.phase!=Failed";
    private static final Set<String> KEPT_ANNOTATIONS = Set.of(Intent.KEY, "kubernetes.io/config.mirror");

    private final KubernetesClient client;
    /** fabric8 holds a list whole, which large pods do not allow. */
    private final KubeReader lists;

    private final AmdVendor amd;
    private final FactsReader reader;
    private final List<String> unreadable = new ArrayList<>();
    private WatchedObjects documents = WatchedObjects.NONE;
    /** Of the latest reply, since fabric8's exceptions have no headers. Calls are made one at a time. */
    private volatile String retryAfter = "";

    public AmdNodeClient(Config credentials, AmdVendor amd) {
        // A refused eviction is a 429, which the client would otherwise repeat for half a minute.
        this.client = new KubernetesClientBuilder()
                .withConfig(new ConfigBuilder(credentials)
                        .withRequestRetryBackoffLimit(0)
                        .build())
                .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("retry-after", new Interceptor() {
                    @Override
                    public void after(
                            HttpRequest request, HttpResponse<?> reply, AsyncBody.Consumer<List<ByteBuffer>> body) {
                        retryAfter = Objects.toString(reply.header("Retry-After"), "");
                    }
                }))
                .build();
        this.lists = new KubeReader(credentials);
        this.amd = amd;
        this.reader = new FactsReader(amd.annotationPrefixes());
    }

    /** Reads the DeviceConfigs, and then the ConfigMaps that they name. */
    public void readProfiles() {
        Map<ObjectRef, JsonNode> found = new HashMap<>();
        Set<WatchSource> read = new HashSet<>();
        for (int round = 0; round < 2; round++) {
            for (WatchSource source : amd.sources(new WatchedObjects(found))) {
                if (read.add(source)) {
                    list(source).forEach(object -> found.put(ObjectRef.of(source.kind(), object), object));
                }
            }
        }
        documents = new WatchedObjects(Map.copyOf(found));
    }

    /** For a caller that watches them already. */
    void useProfiles(WatchedObjects watched) {
        documents = watched;
    }

    public Optional<Profiles> profiles(Machine node) {
        return amd.profiles(node.facts(), documents);
    }

    /** Why {@link #profiles} has none. */
    public String whyNoProfiles(Machine node) {
        return "no ConfigMap "
                + amd.places(node.facts(), documents).stream()
                        .map(ObjectRef::key)
                        .collect(Collectors.joining(" or "))
                + (unreadable.isEmpty() ? "" : ", and no right to list " + String.join(" or ", unreadable))
                + "; name it in the DeviceConfig, or with --amd-profiles";
    }

    public Machine node(String name) {
        Node node = ObjectRef.isName(name)
                ? call(() -> client.nodes().withName(name).get())
                : null;
        if (node == null) {
            throw new BadInput("node " + Text.quote(name) + " does not exist");
        }
        return machine(node).orElseThrow(() -> new BadInput("node " + name + " has no AMD GPUs"));
    }

    /** The AMD nodes that a label selector matches, by name. */
    public List<Machine> nodes(String selector) {
        return call(() -> client.nodes()
                        .list(new ListOptionsBuilder()
                                .withLabelSelector(selector)
                                .build()))
                .getItems()
                .stream()
                .flatMap(node -> machine(node).stream())
                .sorted(Comparator.comparing(Machine::name))
                .toList();
    }

    List<Pod> unboundPods() {
        return podsOn("");
    }

    List<Pod> podsOn(String node) {
        return pods("spec.nodeName=" + node + LIVE);
    }

    /** Pods that are being bound are read first, so that one which arrives meanwhile is in the second list. */
    List<Pod> podsOnOrBoundFor(String node) {
        Map<String, Pod> byUid = new LinkedHashMap<>();
        for (Pod pod : unboundPods()) {
            String uid = pod.getMetadata().getUid();
            if (pod.getMetadata().getAnnotations().getOrDefault(Intent.KEY, "").startsWith(node + "," + uid + ",")) {
                byUid.put(uid, pod);
            }
        }
        podsOn(node).forEach(pod -> byUid.put(pod.getMetadata().getUid(), pod));
        return List.copyOf(byUid.values());
    }

    /** DCM mounts the ConfigMap, so its pod and its Events are in that namespace. */
    EventList dcmEvents(Machine node) {
        String namespace = amd.places(node.facts(), documents).get(0).namespace();
        return call(() -> client.v1()
                .events()
                .inNamespace(namespace)
                .withField("involvedObject.kind", "Pod")
                .list());
    }

    void patch(Machine node, String mergePatch) {
        call(() -> client.nodes().resource(node.object()).patch(PatchContext.of(PatchType.JSON_MERGE), mergePatch));
    }

    /** False when a disruption budget refuses. */
    boolean evict(Tenant pod) {
        Eviction eviction = new EvictionBuilder()
                .withNewMetadata()
                .withNamespace(pod.namespace())
                .withName(pod.name())
                .endMetadata()
                .withDeleteOptions(new DeleteOptionsBuilder()
                        .withNewPreconditions()
                        .withUid(pod.uid())
                        .endPreconditions()
                        .build())
                .build();
        return RetryAfter.blocking(() -> {
            try {
                // fabric8's evict() takes every 429 for a budget's, and so would hide the server's request to wait.
                once(() ->
                        client.raw(ObjectRef.pod(pod.namespace(), pod.name()).path() + "/eviction", "POST", eviction));
                return true;
            } catch (ApiException e) {
                if (e.isNotFound() || e.isConflict()) {
                    return true;
                }
                if (e.status() == 429 && e.getMessage().contains("disruption budget")) {
                    return false;
                }
                throw e;
            }
        });
    }

    /** An Event is a courtesy, so its failure stops nothing. */
    void announce(Machine node, boolean warning, String reason, String message, Instant now) {
        try {
            call(() -> client.v1()
                    .events()
                    .inNamespace("default")
                    .resource(new EventBuilder()
                            .withNewMetadata()
                            .withName(node.facts().uid() + "." + UUID.randomUUID())
                            .endMetadata()
                            .withNewInvolvedObject()
                            .withApiVersion("v1")
                            .withKind("Node")
                            .withName(node.name())
                            .withUid(node.facts().uid())
                            .endInvolvedObject()
                            .withNewSource()
                            .withComponent("berth")
                            .endSource()
                            .withType(warning ? "Warning" : "Normal")
                            .withReason(reason)
                            .withMessage(Text.line(message, 900))
                            .withFirstTimestamp(now.toString())
                            .withLastTimestamp(now.toString())
                            .withCount(1)
                            .build())
                    .create());
        } catch (ApiException e) {
            LOG.warn("No Event was recorded for node {}: {}", node.name(), e.getMessage());
        }
    }

    /** Any other request. */
    <T> T request(Function<KubernetesClient, T> request) {
        return call(() -> request.apply(client));
    }

    @Override
    public void close() {
        client.close();
        lists.close();
    }

    private List<Pod> pods(String fields) {
        List<Pod> pods = new ArrayList<>();
        lists.list(
                new WatchSource("v1", "Pod", "pods", "", "", fields, false),
                pod -> pods.add(client.getKubernetesSerialization()
                        .unmarshal(
                                PodOutline.of(pod, KEPT_ANNOTATIONS::contains).toString(), Pod.class)));
        return pods;
    }

    private Optional<Machine> machine(Node node) {
        NodeFacts facts = reader.node(Json.MAPPER.valueToTree(node));
        return amd.read(facts, documents).map(read -> new Machine(node, facts, read));
    }

    private List<JsonNode> list(WatchSource source) {
        try {
            Optional<String> body = call(() -> Optional.ofNullable(client.raw(source.path())));
            return Json.parse(body.orElse("{}")).path("items").valueStream().toList();
        } catch (ApiException e) {
            if (e.status() != 403) {
                throw e;
            }
            unreadable.add(source.label());
            return List.of();
        }
    }

    private <T> T call(Supplier<T> request) {
        return RetryAfter.blocking(() -> once(request));
    }

    private <T> T once(Supplier<T> request) {
        try {
            return request.get();
        } catch (KubernetesClientException e) {
            if (e.getCode() > 0) {
                String message =
                        e.getStatus() == null ? e.getMessage() : e.getStatus().getMessage();
                throw new ApiException(
                        e.getCode(),
                        "the API server answered " + e.getCode() + ": " + Text.line(String.valueOf(message), 400),
                        RetryAfter.parse(e.getCode(), retryAfter));
            }
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new ApiException(
                    ApiException.NO_REPLY,
                    "no reply from the API server at " + client.getMasterUrl() + " (" + Text.line(cause.toString(), 200)
                            + ")");
        }
    }
}
