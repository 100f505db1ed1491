package io.gpuberth.report.explain;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * The scheduler's commonest reasons to pass over a node before it asks any extender. Volumes, host ports, pod affinity
 * and topology spread are not judged.
 */
public final class SchedulerChecks {
    public enum SchedulerRule {
        CORDON("Run kubectl uncordon on it."),
        TAINT("Add a toleration, or remove the taint."),
        NODE_SELECTOR("Change the nodeSelector, or label the node."),
        NODE_AFFINITY("Change the affinity, or label the node."),
        TOTALS("Ask for less of that."),
        DRA("Let Berth advertise it (see berth doctor), or take extendedResourceName out of the class.");

        final String advice;

        SchedulerRule(String advice) {
            this.advice = advice;
        }
    }

    /** The message is the same for every node that breaks the rule in this way. */
    public record SchedulerRefusal(SchedulerRule rule, String message) {}

    private SchedulerChecks() {}

    /** Totals of the resources that Berth manages are left to its own, more exact, verdict. */
    public static List<SchedulerRefusal> of(JsonNode manifest, PodInfo pod, NodeView node, ClusterCache cache) {
        Vendors vendors = cache.vendors();
        List<SchedulerRefusal> found = new ArrayList<>();
        new NodeMatcher(manifest.path("spec")).mismatches(node.facts()).forEach(each -> found.add(describe(each)));
        found.addAll(totals(pod, node, resource -> !vendors.manages(resource)));
        for (String resource : pod.facts().spec().extendedResources()) {
            boolean asked = pod.facts().spec().request(resource) > 0;
            if (asked
                    && !vendors.manages(resource)
                    && !node.facts().allocatable().containsKey(resource)) {
                List<String> managed =
                        vendors.resources().stream().map(ManagedResource::name).toList();
                String message = "the node has no resource " + Text.line(resource, 100);
                found.add(new SchedulerRefusal(SchedulerRule.TOTALS, Text.withHint(message, resource, managed)));
            }
        }
        found.addAll(unadvertisedUnderDra(pod, node, cache));
        return found;
    }

    /** Once a DeviceClass maps one of a pod's resources, the scheduler no longer ignores any of the others. */
    private static List<SchedulerRefusal> unadvertisedUnderDra(PodInfo pod, NodeView node, ClusterCache cache) {
        PodSpec spec = pod.facts().spec();
        return cache.dra().classes().stream()
                .filter(mapped -> spec.request(mapped.resource()) > 0)
                .limit(1)
                .flatMap(mapped -> spec.extendedResources().stream()
                        .filter(name -> cache.vendors().manages(name)
                                && !name.equals(mapped.resource())
                                && spec.request(name) > 0
                                && node.facts().allocatable(name) == 0)
                        .map(name -> new SchedulerRefusal(
                                SchedulerRule.DRA,
                                "the DeviceClass " + mapped.name() + " makes the scheduler insist on " + name
                                        + ", which the node does not advertise")))
                .toList();
    }

    static List<SchedulerRefusal> totals(PodInfo pod, NodeView node, Predicate<String> resources) {
        return node.lacking(pod).stream()
                .filter(resources)
                .map(resource -> new SchedulerRefusal(
                        SchedulerRule.TOTALS, "not enough " + Text.line(resource, 100) + " is left on the node"))
                .toList();
    }

    private static SchedulerRefusal describe(NodeMatcher.Mismatch mismatch) {
        return switch (mismatch.rule()) {
            case CORDON -> new SchedulerRefusal(SchedulerRule.CORDON, "the node is cordoned");
            case TAINT ->
                new SchedulerRefusal(
                        SchedulerRule.TAINT,
                        "the pod does not tolerate the taint " + Text.line(String.valueOf(mismatch.taint()), 200));
            case NODE_SELECTOR ->
                new SchedulerRefusal(
                        SchedulerRule.NODE_SELECTOR, "the node's labels do not match the pod's nodeSelector");
            case NODE_AFFINITY ->
                new SchedulerRefusal(
                        SchedulerRule.NODE_AFFINITY, "the node does not match the pod's required node affinity");
        };
    }
}
