package io.gpuberth.report.explain;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.input.PodOutline;
import io.gpuberth.input.Quantity;
import io.gpuberth.kube.ObjectRef;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod and a cluster with some steps applied to both. Immutable.
 *
 * @param raisesQuota the quota is taken to be as high as it needs to be
 */
record Scenario(JsonNode manifest, PodInfo pod, TrialCluster cluster, List<RemedyStep> steps, boolean raisesQuota) {

    static Scenario of(JsonNode manifest, PodInfo pod, TrialCluster cluster) {
        return new Scenario(
                PodOutline.of(manifest, pod.facts().annotations()::containsKey), pod, cluster, List.of(), false);
    }

    PodTrial trial() {
        return new PodTrial(pod, cluster, steps, raisesQuota);
    }

    Scenario raisingQuota() {
        return new Scenario(manifest, pod, cluster, steps, true);
    }

    Scenario on(TrialCluster other) {
        return new Scenario(manifest, pod, other, steps, raisesQuota);
    }

    /** The same changes as the other has. */
    Scenario following(Scenario other) {
        Scenario changed = with(other.steps);
        return other.raisesQuota ? changed.raisingQuota() : changed;
    }

    Scenario with(List<RemedyStep> more) {
        if (more.isEmpty()) {
            return this;
        }
        ObjectNode edited = (ObjectNode) manifest.deepCopy();
        TrialCluster copy = cluster.copy();
        more.forEach(step -> apply(step, edited, copy));
        return new Scenario(
                edited,
                cluster.cache().vendors().pod(edited),
                copy,
                Stream.concat(steps.stream(), more.stream()).toList(),
                raisesQuota);
    }

    /** Another pod like this one. The first is the pod itself. */
    Scenario replica(int index) {
        if (index == 0) {
            return this;
        }
        ObjectNode copy = (ObjectNode) manifest.deepCopy();
        copy.withObjectProperty("metadata").put("uid", pod.uid() + "/" + index);
        return new Scenario(copy, cluster.cache().vendors().pod(copy), cluster, steps, raisesQuota);
    }

    private void apply(RemedyStep step, ObjectNode edited, TrialCluster copy) {
        ObjectNode spec = edited.withObjectProperty("spec");
        switch (step.action()) {
            case SET_LIMIT -> setLimit(spec, step);
            case SET_REQUEST -> {
                containers(spec).forEach(container -> remove(container, step.target()));
                remove(spec, step.target());
                containers(spec).findFirst().ifPresent(container -> set(container, step));
            }
            case DROP_ANNOTATION -> edited.withObject("/metadata/annotations").remove(step.target());
            case TOLERATE ->
                spec.withArrayProperty("tolerations")
                        .addObject()
                        .put("key", step.target())
                        .put("operator", "Exists");
            case DROP_NODE_SELECTOR -> spec.remove("nodeSelector");
            case DROP_NODE_AFFINITY -> spec.withObjectProperty("affinity").remove("nodeAffinity");
            case END_POD -> {
                String[] name = step.target().split("/", 2);
                Optional.ofNullable(cluster.cache().pod(ObjectRef.pod(name[0], name[1])))
                        .ifPresent(copy::end);
            }
            // The trial allows for the first two, and the others follow from its outcome.
            case UNCORDON, ADVERTISE, RAISE_QUOTA, SET_REPLICAS -> {}
        }
    }

    private void setLimit(ObjectNode spec, RemedyStep step) {
        String pool = cluster.cache().vendors().resources().stream()
                .filter(each -> each.name().equals(step.target()))
                .map(ManagedResource::pool)
                .findFirst()
                .orElse(step.target());
        containers(spec)
                .filter(container -> amount(container, pool) > 0)
                .filter(container -> amount(container, step.target()) == 0
                        || amount(container, step.target()) > Long.parseLong(step.value()))
                .forEach(container -> set(container, step));
    }

    private static long amount(JsonNode container, String resource) {
        return Stream.of("limits", "requests")
                .map(field -> Json.text(container.path("resources").path(field).path(resource)))
                .filter(text -> !text.isEmpty())
                .mapToLong(Quantity::units)
                .findFirst()
                .orElse(0);
    }

    private static void set(ObjectNode container, RemedyStep step) {
        remove(container, step.target());
        container.withObject("/resources/limits").put(step.target(), step.value());
    }

    private static void remove(JsonNode owner, String resource) {
        for (JsonNode amounts : owner.path("resources")) {
            if (amounts instanceof ObjectNode fields) {
                fields.remove(resource);
            }
        }
    }

    private static Stream<ObjectNode> containers(JsonNode spec) {
        return Stream.of("containers", "initContainers")
                .flatMap(list -> spec.path(list).valueStream())
                .filter(JsonNode::isObject)
                .map(ObjectNode.class::cast);
    }
}
