package io.gpuberth.report.simulate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A cluster's objects as input to a replay: its nodes with devices, emptied, and the pods that compete for them.
 *
 * @param pods oldest first
 * @param matchers one for each pod; pods with equal rules share theirs
 */
record ClusterTrace(List<ReplayNode> nodes, List<Demand> pods, List<NodeMatcher> matchers) {
    static ClusterTrace of(Collection<JsonNode> objects, Vendors vendors, Consumer<String> warnings) {
        Map<ObjectRef, JsonNode> byRef = new LinkedHashMap<>();
        objects.forEach(object -> byRef.put(ObjectRef.of(Json.text(object.path("kind")), object), object));
        Map<String, ReplayNode> replayNodes = sites(byRef, vendors, warnings);
        List<Demand> pods = new ArrayList<>();
        List<NodeMatcher> matchers = new ArrayList<>();
        Map<List<JsonNode>, NodeMatcher> matcherByRules = new HashMap<>();
        List<JsonNode> oldestFirst = ofKind("Pod", byRef)
                .sorted(Comparator.comparing(pod -> Json.text(pod.at("/metadata/creationTimestamp"))))
                .toList();
        for (JsonNode object : oldestFirst) {
            PodInfo pod = vendors.pod(object);
            ReplayNode replayNode = replayNodes.get(pod.facts().node());
            if (pod.facts().phase() == PodFacts.PodPhase.FINISHED) {
                continue;
            }
            if (!pod.fault().isEmpty()) {
                warnings.accept(pod.facts().ref() + " is left out: " + pod.fault());
            } else if (pod.demand().wantsDevices() || (replayNode != null && !belongsToItsNode(object))) {
                pods.add(pod.demand());
                JsonNode spec = object.path("spec");
                matchers.add(matcherByRules.computeIfAbsent(
                        List.of(spec.path("nodeSelector"), spec.at("/affinity/nodeAffinity"), spec.path("tolerations")),
                        rules -> new NodeMatcher(spec)));
            } else if (replayNode != null) {
                NodeState less =
                        replayNode.state().with(Allocation.NONE, pod.demand().host());
                replayNodes.put(
                        replayNode.name(),
                        new ReplayNode(replayNode.name(), replayNode.models(), less, replayNode.facts()));
            }
        }
        return new ClusterTrace(List.copyOf(replayNodes.values()), pods, matchers);
    }

    private static Map<String, ReplayNode> sites(
            Map<ObjectRef, JsonNode> byRef, Vendors vendors, Consumer<String> warnings) {
        Map<ObjectRef, JsonNode> others = new HashMap<>(byRef);
        others.keySet().removeIf(ref -> ref.kind().equals("Pod") || ref.kind().equals("Node"));
        WatchedObjects documents = new WatchedObjects(others);
        Map<String, ReplayNode> replayNodes = new TreeMap<>();
        for (NodeFacts node : ofKind("Node", byRef).map(vendors.facts()::node).toList()) {
            NodeState state = vendors.node(node, documents, fault -> warnings.accept(node.ref() + ": " + fault));
            List<Pool> open = state.pools().stream()
                    .filter(pool -> pool.closed() == null && !node.cordoned() && node.ready())
                    .toList();
            if (open.size() < state.pools().size()) {
                warnings.accept(node.ref() + " has devices that take no pods now, which are left out");
            }
            if (!open.isEmpty()) {
                Set<String> models = open.stream()
                        .flatMap(pool -> pool.devices().stream())
                        .map(Device::type)
                        .collect(Collectors.toSet());
                NodeState empty = new NodeState(open, state.allocatable(), Host.NONE, state.deviceStrategy());
                replayNodes.put(node.name(), new ReplayNode(node.name(), models, empty, node));
            }
        }
        return replayNodes;
    }

    private static Stream<JsonNode> ofKind(String kind, Map<ObjectRef, JsonNode> byRef) {
        return byRef.entrySet().stream()
                .filter(entry -> entry.getKey().kind().equals(kind))
                .map(Map.Entry::getValue);
    }

    /** Pods of a DaemonSet and static pods. */
    private static boolean belongsToItsNode(JsonNode pod) {
        return pod.at("/metadata/ownerReferences")
                .valueStream()
                .map(owner -> Json.text(owner.path("kind")))
                .anyMatch(kind -> kind.equals("DaemonSet") || kind.equals("Node"));
    }
}
