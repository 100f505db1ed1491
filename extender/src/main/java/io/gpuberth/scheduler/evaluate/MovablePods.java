package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.MoveConsent;
import io.gpuberth.input.Json;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Which running pods may be evicted so that they start elsewhere, and how many under each budget. */
final class MovablePods {
    private final Manifests manifests;
    private final UnjudgedRules unjudged;
    private final DisruptionBudgetIndex disruptionBudgets;
    private final Map<String, Integer> allowances;

    MovablePods(ClusterCache cache, Manifests manifests) {
        this.manifests = manifests;
        unjudged = new UnjudgedRules(manifests, cache.volumeClaims());
        disruptionBudgets = new DisruptionBudgetIndex(cache.budgets());
        allowances = new HashMap<>(disruptionBudgets.disruptionsAllowed());
    }

    /** Null if it may move. */
    @Nullable
    StayReason whyItStays(BoundPod bound, NodeView node) {
        PodFacts pod = bound.pod().facts();
        StayReason byController = byController(pod);
        if (byController != null) {
            return byController;
        }
        if (MoveConsent.of(pod) == MoveConsent.REFUSED) {
            return StayReason.OPTED_OUT;
        }
        if (pod.deleting() || !pod.reported()) {
            return StayReason.IN_TRANSITION;
        }
        if (!node.facts().ready()) {
            return StayReason.NODE_NOT_READY;
        }
        Optional<JsonNode> manifest = manifests
                .find(pod.ref())
                .filter(found -> Json.text(found.at("/metadata/uid")).equals(pod.uid()));
        if (manifest.isEmpty()) {
            return StayReason.UNREADABLE;
        }
        StayReason byRule = unjudged.of(pod, manifest.get().path("spec"));
        if (byRule != null) {
            return byRule;
        }
        if (!isLocated(bound)) {
            return StayReason.UNREADABLE;
        }
        if (bound.pod().isPinnedToDevices()) {
            return StayReason.PINNED;
        }
        if (bound.pod().selectors().affinity() != null
                || node.boundPods().stream().anyMatch(other -> other.pod().seeks(bound.pod()))) {
            return StayReason.DEVICE_AFFINITY;
        }
        // The Eviction API refuses a pod with several budgets, whatever they allow.
        Set<String> covering = disruptionBudgets.covering(pod);
        return covering.size() > 1 || covering.stream().anyMatch(budget -> allowances.getOrDefault(budget, 0) < 1)
                ? StayReason.DISRUPTION_BUDGET
                : null;
    }

    /** The pod's disruption budget and its Job, each of which then has its entry in {@link #allowances}. */
    Set<String> budgets(PodFacts pod) {
        Set<String> budgets = new HashSet<>(disruptionBudgets.covering(pod));
        Controller controller = pod.controller();
        if (controller != null && controller.kind().equals("Job")) {
            manifestOf(controller, pod).ifPresent(job -> {
                String key = "Job " + pod.namespace() + "/" + controller.name();
                allowances.put(key, JobEvictions.allowed(job));
                budgets.add(key);
            });
        }
        return budgets;
    }

    Map<String, Integer> allowances() {
        return allowances;
    }

    private static boolean isLocated(BoundPod bound) {
        return bound.pod().fault().isEmpty()
                && bound.fault().isEmpty()
                && bound.unlocated().isEmpty()
                && bound.pod().demand().needs().stream()
                        .noneMatch(
                                need -> bound.allocation().of(need.resource()).isEmpty());
    }

    private @Nullable StayReason byController(PodFacts pod) {
        Controller controller = pod.controller();
        if (controller == null) {
            return StayReason.NO_CONTROLLER;
        }
        if (controller.kind().equals("DaemonSet") || controller.kind().equals("Node")) {
            return StayReason.BELONGS_TO_NODE;
        }
        boolean isJob = controller.kind().equals("Job");
        JsonNode manifest = manifestOf(controller, pod).orElse(null);
        if (manifest == null) {
            boolean replaces = Manifests.CONTROLLER_KINDS.contains(controller.kind()) && !isJob;
            return replaces || MoveConsent.of(pod) != MoveConsent.UNSTATED ? null : StayReason.UNKNOWN_CONTROLLER;
        }
        if (manifest.path("metadata").hasNonNull("deletionTimestamp")) {
            return StayReason.NO_CONTROLLER;
        }
        if (!Json.text(manifest.at("/spec/template/spec/nodeName")).isEmpty()) {
            return StayReason.PINNED;
        }
        return isJob && JobEvictions.allowed(manifest) == 0 ? StayReason.JOB_WOULD_FAIL : null;
    }

    private Optional<JsonNode> manifestOf(Controller controller, PodFacts pod) {
        return Manifests.CONTROLLER_KINDS.contains(controller.kind())
                ? manifests
                        .find(new ObjectRef(controller.kind(), pod.namespace(), controller.name()))
                        .filter(found -> Json.text(found.at("/metadata/uid")).equals(controller.uid()))
                : Optional.empty();
    }
}
