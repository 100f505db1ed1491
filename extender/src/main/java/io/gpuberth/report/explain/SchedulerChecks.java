package io.gpuberth.report.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The scheduler's commonest reasons to pass over a node before it asks any extender, for one pod. Volumes, host ports,
 * pod affinity and topology spread are not judged.
 */
public final class SchedulerChecks {
    public enum SchedulerRule {
        CORDON,
        TAINT,
        NODE_SELECTOR,
        NODE_AFFINITY,
        TOTALS,
        DRA,
        NOT_READY,
        OTHER_REPLICA
    }

    /**
     * The message is the same for every node that breaks the rule in this way.
     *
     * @param subject the taint's key, the resource's name, or empty
     */
    public record SchedulerRefusal(SchedulerRule rule, String subject, String message) {}

    private static final SchedulerRefusal NOT_READY =
            new SchedulerRefusal(SchedulerRule.NOT_READY, "", "the node is not Ready");

    private final PodInfo pod;
    private final ClusterCache cache;
    private final NodeMatcher matcher;
    private final Set<String> extendedResources;

    public SchedulerChecks(PodInfo pod, ClusterCache cache) {
        this.pod = pod;
        this.cache = cache;
        this.matcher = pod.facts().waiting().rules().matcher();
        this.extendedResources = pod.facts().spec().extendedResources();
    }

    /** A toleration would get a pod bound to such a node, but never started. */
    static boolean isDown(NodeFacts node) {
        return !node.ready() || node.taints().stream().anyMatch(NodeTaint::marksNotReady);
    }

    /** Totals of the resources that Berth manages are left to its own, more exact, verdict. */
    public List<SchedulerRefusal> on(NodeView node) {
        if (isDown(node.facts())) {
            return List.of(NOT_READY);
        }
        Vendors vendors = cache.vendors();
        List<SchedulerRefusal> found = new ArrayList<>();
        matcher.mismatches(node.facts()).forEach(each -> found.add(describe(each)));
        found.addAll(totals(node, resource -> !vendors.manages(resource)));
        for (String resource : extendedResources) {
            if (pod.facts().spec().request(resource) > 0
                    && !vendors.manages(resource)
                    && !node.facts().allocatable().containsKey(resource)) {
                List<String> managed =
                        vendors.resources().stream().map(ManagedResource::name).toList();
                String message = "the node has no resource " + Text.line(resource, 100);
                found.add(new SchedulerRefusal(
                        SchedulerRule.TOTALS, resource, Text.withHint(message, resource, managed)));
            }
        }
        found.addAll(unadvertisedUnderDra(node));
        return found;
    }

    /** Once a DeviceClass maps one of a pod's resources, the scheduler no longer ignores any of the others. */
    private List<SchedulerRefusal> unadvertisedUnderDra(NodeView node) {
        PodSpec spec = pod.facts().spec();
        return cache.dra().classes().stream()
                .filter(mapped -> spec.request(mapped.resource()) > 0)
                .limit(1)
                .flatMap(mapped -> extendedResources.stream()
                        .filter(name -> cache.vendors().manages(name)
                                && !name.equals(mapped.resource())
                                && spec.request(name) > 0
                                && node.facts().allocatable(name) == 0)
                        .map(name -> new SchedulerRefusal(
                                SchedulerRule.DRA,
                                name,
                                "the DeviceClass " + mapped.name() + " makes the scheduler insist on " + name
                                        + ", which the node does not advertise")))
                .toList();
    }

    List<SchedulerRefusal> totals(NodeView node, Predicate<String> resources) {
        return node.lacking(pod).stream()
                .filter(resources)
                .map(resource -> new SchedulerRefusal(
                        SchedulerRule.TOTALS,
                        resource,
                        "not enough " + Text.line(resource, 100) + " is left on the node"))
                .toList();
    }

    private static SchedulerRefusal describe(NodeMatcher.Mismatch mismatch) {
        return switch (mismatch.rule()) {
            case CORDON -> new SchedulerRefusal(SchedulerRule.CORDON, "", "the node is cordoned");
            case TAINT ->
                new SchedulerRefusal(
                        SchedulerRule.TAINT,
                        requireNonNull(mismatch.taint()).key(),
                        "the pod does not tolerate the taint " + Text.line(String.valueOf(mismatch.taint()), 200));
            case NODE_SELECTOR ->
                new SchedulerRefusal(
                        SchedulerRule.NODE_SELECTOR, "", "the node's labels do not match the pod's nodeSelector");
            case NODE_AFFINITY ->
                new SchedulerRefusal(
                        SchedulerRule.NODE_AFFINITY, "", "the node does not match the pod's required node affinity");
        };
    }
}
