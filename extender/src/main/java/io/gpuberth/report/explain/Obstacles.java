package io.gpuberth.report.explain;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * The scheduler's commonest reasons to pass over a node before it asks any extender. Volumes, host ports, pod affinity
 * and topology spread are not judged.
 */
public final class Obstacles {
    public enum Cause {
        CORDON,
        TAINT,
        NODE_SELECTOR,
        NODE_AFFINITY,
        TOTALS
    }

    /** The sentence is the same for every node with this obstacle. */
    public record Obstacle(Cause cause, String sentence) {}

    private Obstacles() {}

    /** Totals of the resources that Berth manages are left to its own, more exact, verdict. */
    public static List<Obstacle> of(JsonNode manifest, PodInfo pod, NodeView node, Vendors vendors) {
        NodeFacts facts = node.facts();
        List<Obstacle> found = new ArrayList<>();
        new NodeMatcher(manifest.path("spec")).mismatches(facts).forEach(each -> found.add(obstacle(each)));
        for (String resource :
                node.lacking(pod, boundPod -> !boundPod.pod().uid().equals(pod.uid()), List.of())) {
            if (!vendors.manages(resource)) {
                found.add(
                        new Obstacle(Cause.TOTALS, "not enough " + Text.line(resource, 100) + " is left on the node"));
            }
        }
        for (String resource : pod.facts().spec().extendedResources()) {
            boolean asked = pod.facts().spec().requests().getOrDefault(resource, 0L) > 0;
            if (asked && !vendors.manages(resource) && !facts.allocatable().containsKey(resource)) {
                List<String> managed =
                        vendors.resources().stream().map(ManagedResource::name).toList();
                String hint = Text.nearest(resource, managed)
                        .map(meant -> "; did you mean " + meant + "?")
                        .orElse("");
                found.add(new Obstacle(Cause.TOTALS, "the node has no resource " + Text.line(resource, 100) + hint));
            }
        }
        return found;
    }

    private static Obstacle obstacle(NodeMatcher.Mismatch mismatch) {
        return switch (mismatch.rule()) {
            case CORDON -> new Obstacle(Cause.CORDON, "the node is cordoned");
            case TAINT ->
                new Obstacle(
                        Cause.TAINT,
                        "the pod does not tolerate the taint " + Text.line(String.valueOf(mismatch.taint()), 200));
            case NODE_SELECTOR ->
                new Obstacle(Cause.NODE_SELECTOR, "the node's labels do not match the pod's nodeSelector");
            case NODE_AFFINITY ->
                new Obstacle(Cause.NODE_AFFINITY, "the node does not match the pod's required node affinity");
        };
    }
}
