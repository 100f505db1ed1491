package io.gpuberth.report.explain;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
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

    private static final NodeFacts.Taint UNSCHEDULABLE =
            new NodeFacts.Taint("node.kubernetes.io/unschedulable", "", "NoSchedule");

    private Obstacles() {}

    /** Totals of the resources that Berth manages are left to its own, more exact, verdict. */
    public static List<Obstacle> of(JsonNode manifest, PodInfo pod, NodeView node, Vendors vendors) {
        JsonNode spec = manifest.path("spec");
        NodeFacts facts = node.facts();
        List<Obstacle> found = new ArrayList<>();
        if (facts.cordoned() && !tolerated(UNSCHEDULABLE, spec)) {
            found.add(new Obstacle(Cause.CORDON, "the node is cordoned"));
        }
        for (NodeFacts.Taint taint : facts.taints()) {
            if (!taint.effect().equals("PreferNoSchedule") && !taint.equals(UNSCHEDULABLE) && !tolerated(taint, spec)) {
                String value = taint.value().isEmpty() ? "" : "=" + taint.value();
                found.add(new Obstacle(
                        Cause.TAINT,
                        "the pod does not tolerate the taint "
                                + Text.line(taint.key() + value + ":" + taint.effect(), 200)));
            }
        }
        if (!SelectorRequirement.allHold(SelectorRequirement.equalities(spec.path("nodeSelector")), facts.labels())) {
            found.add(new Obstacle(Cause.NODE_SELECTOR, "the node's labels do not match the pod's nodeSelector"));
        }
        JsonNode terms =
                spec.at("/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
        if (!terms.isEmpty() && terms.valueStream().noneMatch(term -> matches(term, facts))) {
            found.add(new Obstacle(Cause.NODE_AFFINITY, "the node does not match the pod's required node affinity"));
        }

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

    private static boolean tolerated(NodeFacts.Taint taint, JsonNode spec) {
        return spec.path("tolerations").valueStream().anyMatch(toleration -> {
            String key = Json.text(toleration.path("key"));
            String effect = Json.text(toleration.path("effect"));
            return (effect.isEmpty() || effect.equals(taint.effect()))
                    && (key.isEmpty() || key.equals(taint.key()))
                    && (Json.text(toleration.path("operator")).equals("Exists")
                            || Json.text(toleration.path("value")).equals(taint.value()));
        });
    }

    private static boolean matches(JsonNode term, NodeFacts node) {
        List<SelectorRequirement> labels = SelectorRequirement.expressions(term.path("matchExpressions"));
        List<SelectorRequirement> fields = SelectorRequirement.expressions(term.path("matchFields"));
        return !(labels.isEmpty() && fields.isEmpty())
                && SelectorRequirement.allHold(labels, node.labels())
                && SelectorRequirement.allHold(fields, Map.of("metadata.name", node.name()));
    }
}
