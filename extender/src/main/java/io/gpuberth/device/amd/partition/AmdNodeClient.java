package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.DisruptionBudget;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.model.amd.Tenant;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * The API calls of a repartition. Each reads afresh, blocks, and fails with {@link ApiException}. It hands out no node
 * outside {@code node-selector}, and every write to a node follows such a read.
 */
public final class AmdNodeClient implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(AmdNodeClient.class);
    private static final String UNFINISHED = ",status.phase!=Succeeded,status.phase!=Failed";
    private static final int PATCH_ATTEMPTS = 5;

    private final KubeClient api;
    private final AmdVendor amd;
    private final LabelSelector nodeSelector;
    private final FactsReader reader;
    private final List<String> forbidden = new ArrayList<>();
    private WatchedObjects watchedObjects = WatchedObjects.NONE;

    /** Closing it closes {@code api}. */
    public AmdNodeClient(KubeClient api, AmdVendor amd, LabelSelector nodeSelector) {
        this.api = api;
        this.amd = amd;
        this.nodeSelector = nodeSelector;
        this.reader = new FactsReader(amd.annotationPrefixes());
    }

    /** Reads the DeviceConfigs, and then the ConfigMaps that they name. */
    public void readProfiles() {
        Map<ObjectRef, JsonNode> found = new HashMap<>();
        Set<WatchSource> read = new HashSet<>();
        for (int round = 0; round < 2; round++) {
            for (WatchSource source : amd.sources(new WatchedObjects(found))) {
                try {
                    if (read.add(source)) {
                        api.list(source, object -> found.put(ObjectRef.of(source.kind(), object), object));
                    }
                } catch (ApiException e) {
                    if (e.status() == 403) {
                        forbidden.add(source.label());
                    } else if (!e.isNotFound()) {
                        throw e;
                    }
                }
            }
        }
        watchedObjects = new WatchedObjects(Map.copyOf(found));
    }

    /** For a caller that watches them already. */
    void useProfiles(WatchedObjects watched) {
        watchedObjects = watched;
    }

    public Optional<Profiles> profiles(LiveAmdNode node) {
        return amd.profiles(node.facts(), watchedObjects);
    }

    /** Why {@link #profiles} has none. */
    public String whyNoProfiles(LiveAmdNode node) {
        return "no ConfigMap "
                + amd.places(node.facts(), watchedObjects).stream()
                        .map(ObjectRef::key)
                        .collect(Collectors.joining(" or "))
                + (forbidden.isEmpty() ? "" : ", and no right to list " + String.join(" or ", forbidden))
                + "; name it in the DeviceConfig, or with --amd-profiles";
    }

    public LiveAmdNode node(String name) {
        JsonNode node = api.find(ObjectRef.node(name))
                .orElseThrow(() -> new BadInput("node " + Text.quote(name) + " does not exist"));
        if (!nodeSelector.matches(reader.node(node).labels())) {
            throw new BadInput("node " + name + " is outside node-selector " + Text.quote(nodeSelector.text())
                    + ", so Berth leaves it alone");
        }
        return amdNode(node).orElseThrow(() -> new BadInput("node " + name + " has no AMD GPUs"));
    }

    public LabelSelector nodeSelector() {
        return nodeSelector;
    }

    /** The nodes of any kind that Berth must leave alone. */
    public List<NodeFacts> outsideNodes() {
        return nodeSelector.selectsEverything()
                ? List.of()
                : list(WatchSource.NODES, reader::node).stream()
                        .filter(node -> !nodeSelector.matches(node.labels()))
                        .toList();
    }

    /** The AMD nodes within {@code node-selector} that a label selector matches, by name. */
    public List<LiveAmdNode> nodes(String selector) {
        return list(WatchSource.NODES.withLabels(selector), this::amdNode).stream()
                .flatMap(Optional::stream)
                .filter(node -> nodeSelector.matches(node.facts().labels()))
                .sorted(Comparator.comparing(LiveAmdNode::name))
                .toList();
    }

    List<LivePod> unboundPods() {
        return podsOn("");
    }

    List<LivePod> podsOn(String node) {
        return list(
                WatchSource.PODS.withFields("spec.nodeName=" + node + UNFINISHED), pod -> LivePod.read(pod, reader));
    }

    /** Pods that are being bound are read first, so that one which arrives meanwhile is in the second list. */
    List<LivePod> podsOnOrBoundFor(String node) {
        Map<String, LivePod> byUid = new LinkedHashMap<>();
        for (LivePod pod : unboundPods()) {
            if (Intent.of(pod.facts())
                    .filter(intent -> intent.node().equals(node))
                    .isPresent()) {
                byUid.put(pod.facts().uid(), pod);
            }
        }
        podsOn(node).forEach(pod -> byUid.put(pod.facts().uid(), pod));
        return List.copyOf(byUid.values());
    }

    List<DisruptionBudget> budgets(String namespace) {
        return list(WatchSource.of("PodDisruptionBudget", namespace), DisruptionBudget::read);
    }

    /** DCM mounts the ConfigMap, so its pod and its Events are in that namespace. */
    DcmEvents dcmEvents(LiveAmdNode node) {
        String namespace = amd.places(node.facts(), watchedObjects).get(0).namespace();
        List<JsonNode> events = new ArrayList<>();
        long version = api.list(WatchSource.of("Event", namespace).withFields("involvedObject.kind=Pod"), events::add);
        return DcmEvents.about(node.name(), events, version);
    }

    public List<SystemWorkload> workloads(Collection<String> namespaces) {
        List<SystemWorkload> all = new ArrayList<>();
        for (String namespace : new TreeSet<>(namespaces)) {
            if (!ObjectRef.isName(namespace)) {
                throw new BadInput(Text.quote(namespace) + " is not the name of a namespace");
            }
            for (String kind : List.of("DaemonSet", "Deployment")) {
                api.list(WatchSource.of(kind, namespace), object -> all.add(new SystemWorkload(kind, object)));
            }
        }
        return all;
    }

    /** After a conflict, the merge patch is made again from a fresh read. */
    public void patch(SystemWorkload workload, Function<SystemWorkload, Optional<JsonNode>> makePatch) {
        Optional<SystemWorkload> current = Optional.of(workload);
        for (int attempt = 1; ; attempt++) {
            try {
                current.flatMap(makePatch).ifPresent(patch -> api.mergePatch(workload.ref(), patch));
                return;
            } catch (ApiException e) {
                if (!e.isConflict() || attempt == PATCH_ATTEMPTS) {
                    throw e;
                }
            }
            current = api.find(workload.ref()).map(object -> new SystemWorkload(workload.kind(), object));
        }
    }

    void patch(LiveAmdNode node, JsonNode mergePatch) {
        api.mergePatch(node.facts().ref(), mergePatch);
    }

    /** False when a disruption budget refuses. */
    boolean evict(Tenant pod) {
        return ApiException.await(api.evict(ObjectRef.pod(pod.namespace(), pod.name()), pod.uid(), false));
    }

    /** An Event is a courtesy, so its failure stops nothing. A conflict means that it is there already. */
    void record(Event event) {
        try {
            ApiException.await(api.record(event));
        } catch (ApiException e) {
            if (!e.isConflict()) {
                LOG.warn("No Event was recorded for {}: {}", event.object(), e.getMessage());
            }
        }
    }

    @Override
    public void close() {
        api.close();
    }

    /** Each object is reduced as it arrives, since a list of whole pods may not fit in memory. */
    private <T> List<T> list(WatchSource source, Function<JsonNode, T> reduce) {
        List<T> all = new ArrayList<>();
        api.list(source, object -> all.add(reduce.apply(object)));
        return all;
    }

    private Optional<LiveAmdNode> amdNode(JsonNode node) {
        NodeFacts facts = reader.node(node);
        return amd.read(facts, watchedObjects)
                .map(read -> new LiveAmdNode(
                        facts, read, List.copyOf(node.at("/spec/taints").values())));
    }
}
