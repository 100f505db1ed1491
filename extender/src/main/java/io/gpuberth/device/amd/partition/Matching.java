package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.kube.SelectorRequirement;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Kubernetes' rules for selectors and tolerations. */
final class Matching {
    private Matching() {}

    /** Whether the scheduler would consider the node, going by labels, taints and cordon. */
    static boolean admits(PodSpec pod, NodeFacts node) {
        Stream<NodeTaint> cordon = node.cordoned()
                ? Stream.of(new NodeTaint("node.kubernetes.io/unschedulable", "", "NoSchedule"))
                : Stream.empty();
        return selects(pod, node)
                && Stream.concat(cordon, node.taints().stream())
                        .filter(taint -> !taint.effect().equals("PreferNoSchedule"))
                        .allMatch(taint -> pod.getTolerations().stream().anyMatch(each -> tolerates(each, taint)));
    }

    /** By node selector and required node affinity. */
    static boolean selects(PodSpec pod, NodeFacts node) {
        return node.labels().entrySet().containsAll(pod.getNodeSelector().entrySet())
                && Optional.ofNullable(pod.getAffinity())
                        .map(Affinity::getNodeAffinity)
                        .map(affinity -> affinity.getRequiredDuringSchedulingIgnoredDuringExecution())
                        .map(required ->
                                required.getNodeSelectorTerms().stream().anyMatch(term -> holds(term, node)))
                        .orElse(true);
    }

    /** A missing selector selects nothing, and an empty one everything. */
    static boolean selects(@Nullable LabelSelector selector, Map<String, String> labels) {
        return selector != null
                && labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
                && selector.getMatchExpressions().stream()
                        .allMatch(each -> holds(each.getOperator(), each.getValues(), labels.get(each.getKey())));
    }

    /** The taint manager goes by the first toleration that matches, and evicts if that one has a time limit. */
    static boolean outlastsDcmTaint(List<Toleration> tolerations) {
        return tolerations.stream()
                .filter(each -> tolerates(each, AmdKeys.DCM_TAINT))
                .findFirst()
                .filter(each -> each.getTolerationSeconds() == null)
                .isPresent();
    }

    static boolean tolerates(Toleration toleration, NodeTaint taint) {
        String key = Objects.toString(toleration.getKey(), "");
        String effect = Objects.toString(toleration.getEffect(), "");
        return (key.isEmpty() || key.equals(taint.key()))
                && (effect.isEmpty() || effect.equals(taint.effect()))
                && ("Exists".equals(toleration.getOperator())
                        || Objects.toString(toleration.getValue(), "").equals(taint.value()));
    }

    private static boolean holds(NodeSelectorTerm term, NodeFacts node) {
        List<NodeSelectorRequirement> onLabels = term.getMatchExpressions();
        List<NodeSelectorRequirement> onName = term.getMatchFields();
        return !(onLabels.isEmpty() && onName.isEmpty())
                && onLabels.stream()
                        .allMatch(each -> holds(
                                each.getOperator(),
                                each.getValues(),
                                node.labels().get(each.getKey())))
                && onName.stream().allMatch(each -> holds(each.getOperator(), each.getValues(), node.name()));
    }

    private static boolean holds(String operator, List<String> values, @Nullable String value) {
        return SelectorRequirement.holds(operator, Set.copyOf(values), value);
    }
}
