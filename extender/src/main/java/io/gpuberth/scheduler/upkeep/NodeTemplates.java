package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** What a new node is taken to look like: an empty copy of one that exists. Immutable. */
final class NodeTemplates {
    private static final String INSTANCE_TYPE = "node.kubernetes.io/instance-type";
    private static final Pattern PRODUCT_KEY = Pattern.compile(".*/gpu\\.product(-name)?");

    /** The nodes that have devices. */
    final List<NodeView> nodes;

    final Map<String, NodeState> emptyCopies = new HashMap<>();
    private final Map<String, SelectorRequirement> productByNode = new HashMap<>();
    private final Map<String, Set<SelectorRequirement>> productsByType = new HashMap<>();

    NodeTemplates(Collection<NodeView> all) {
        nodes = all.stream().filter(node -> !node.idle().pools().isEmpty()).toList();
        for (NodeView node : nodes) {
            emptyCopies.put(node.name(), emptyCopy(node));
            node.facts().labels().keySet().stream()
                    .filter(key -> key.contains("/gpu.product")
                            && PRODUCT_KEY.matcher(key).matches())
                    .min(Comparator.naturalOrder())
                    .map(key -> new SelectorRequirement(
                            key, "In", Set.of(node.facts().label(key))))
                    .ifPresent(product -> {
                        productByNode.put(node.name(), product);
                        productsByType
                                .computeIfAbsent(node.facts().label(INSTANCE_TYPE), type -> new HashSet<>())
                                .add(product);
                    });
        }
    }

    static boolean isDaemon(PodInfo pod) {
        Controller controller = pod.facts().controller();
        return controller != null && controller.kind().equals("DaemonSet");
    }

    /** Whether the pod tolerates the taints that a new node like this one would keep. */
    static boolean toleratesCopyOf(NodeFacts node, NodeMatcher pod) {
        return node.taints().stream()
                .allMatch(taint -> taint.effect().equals("PreferNoSchedule")
                        || pod.tolerates(taint)
                        || NodeTaint.tellsOfCondition(taint.key()));
    }

    /**
     * Selects machines like these. It goes by instance type wherever that tells the card, since Karpenter does not
     * know the label of the product before a node has started.
     */
    NewNodeAffinity like(List<NodeView> templates) {
        Set<String> types = new TreeSet<>();
        Map<String, List<SelectorRequirement>> terms = new TreeMap<>();
        for (NodeView node : templates) {
            String type = node.facts().label(INSTANCE_TYPE);
            SelectorRequirement product = productByNode.get(node.name());
            if (product != null && type.isEmpty()) {
                terms.put(product.toString(), List.of(product));
            } else if (product != null
                    && productsByType.getOrDefault(type, Set.of()).size() > 1) {
                terms.put(product + type, List.of(new SelectorRequirement(INSTANCE_TYPE, "In", Set.of(type)), product));
            } else if (!type.isEmpty()) {
                types.add(type);
            }
        }
        if (!types.isEmpty()) {
            terms.put("", List.of(new SelectorRequirement(INSTANCE_TYPE, "In", types)));
        }
        return terms.isEmpty() ? NewNodeAffinity.ANY : new NewNodeAffinity(List.copyOf(terms.values()));
    }

    /** With its DaemonSet pods, and with none of its devices broken or closed. */
    private static NodeState emptyCopy(NodeView node) {
        NodeState idle = node.idle();
        List<Pool> pools = idle.pools().stream()
                .map(pool -> pool.closedBy(null)
                        .withDevices(device -> device.status() == Device.Status.UNSUPPORTED
                                ? device
                                : device.with(Device.Status.OPEN)))
                .toList();
        NodeState state = new NodeState(pools, idle.allocatable(), Host.NONE, idle.deviceStrategy());
        for (BoundPod bound : node.boundPods()) {
            if (isDaemon(bound.pod())) {
                state = state.with(bound.allocation(), bound.pod().demand().host());
            }
        }
        return state;
    }
}
