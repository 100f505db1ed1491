package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.report.explain.Explanation.CauseCode;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.UnknownResource;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The reasons for a pod to wait that hold on every node, such as a scheduling gate. */
public final class PodCauses {

    private PodCauses() {}

    /** {@code exists} is false for a manifest, and {@code newClaims} are those that come with it, as NAMESPACE/NAME. */
    static List<PodCause> of(
            PodInfo pod,
            boolean exists,
            Predicate<String> newClaims,
            ClusterCache cache,
            Set<String> schedulers,
            Instant now) {
        List<PodCause> causes = new ArrayList<>();
        if (!pod.fault().isEmpty()) {
            causes.add(new PodCause(
                    CauseCode.INVALID_REQUEST, pod.fault(), "Correct the manifest, and create the pod again."));
        } else {
            UnknownResource.namedBy(pod, cache)
                    .forEach(resource -> causes.add(new PodCause(
                            CauseCode.UNKNOWN_RESOURCE,
                            resource.message(),
                            resource.hint().orElse("Check its spelling, and that its device plugin is running."))));
        }
        if (pod.facts().deleting()) {
            causes.add(new PodCause(CauseCode.TERMINATING, "the pod is being deleted", "Create it again."));
        }
        causes.addAll(beforeAnyNode(pod.facts(), newClaims, cache));
        if (pod.facts().bound() && pod.managed()) {
            causes.add(new PodCause(
                    CauseCode.NODE_NAME,
                    "spec.nodeName bypasses every scheduler, so no device would be chosen for the pod",
                    "Use a nodeSelector on kubernetes.io/hostname instead."));
        }
        scheduler(exists, pod, schedulers, now).ifPresent(causes::add);
        return causes;
    }

    /** What makes the scheduler set a pod aside before it looks at any node. */
    public static List<PodCause> beforeAnyNode(PodFacts pod, Predicate<String> newClaims, ClusterCache cache) {
        List<PodCause> causes = new ArrayList<>();
        if (!pod.waiting().gates().isEmpty()) {
            causes.add(new PodCause(
                    CauseCode.SCHEDULING_GATES,
                    "no scheduler looks at the pod while it has the scheduling gate "
                            + Phrases.some(pod.waiting().gates(), 3),
                    "Wait for the controller that set the gate, or remove it from spec.schedulingGates."));
        }
        // A scheduler that has tried the pod names a claim that is missing. It is believed, since a dump may lack the
        // claims.
        pod.waiting().namedClaims().stream()
                .filter(claim -> !cache.volumeClaims().exists(pod.namespace(), claim)
                        && !newClaims.test(pod.namespace() + "/" + claim))
                .filter(claim ->
                        pod.unschedulable().isEmpty() || pod.unschedulable().contains('"' + claim + '"'))
                .forEach(claim -> causes.add(new PodCause(
                        CauseCode.MISSING_CLAIM,
                        "the PersistentVolumeClaim " + Text.quote(claim) + " does not exist in the namespace "
                                + pod.namespace(),
                        "Create the claim, or correct its name. A cluster file must hold the claims too.")));
        return causes;
    }

    private static Optional<PodCause> scheduler(boolean exists, PodInfo pod, Set<String> schedulers, Instant now) {
        String name = SchedulerSigns.schedulerName(pod.facts());
        String remedy = schedulers.isEmpty() || schedulers.contains(name)
                ? "Run berth doctor to see why it is not working."
                : "Set spec.schedulerName to " + String.join(" or ", schedulers)
                        + " and create the pod again. With Berth's webhook, leaving it out does the same.";
        if (exists && SchedulerSigns.isIgnored(pod.facts().waiting(), now)) {
            return Optional.of(new PodCause(
                    CauseCode.NO_SCHEDULER,
                    "no scheduler has looked at the pod, so none is running under the name " + Text.quote(name),
                    remedy));
        }
        if (exists && pod.facts().waiting().schedulerFailed()) {
            return Optional.of(new PodCause(
                    CauseCode.SCHEDULER_ERROR,
                    "the scheduler's last try ended in an error, as when it cannot reach Berth",
                    "It tries again by itself. If that goes on, read its message, and run berth doctor."));
        }
        // The webhook has yet to see a manifest, and routes only those that name no other scheduler.
        boolean mayBeRouted = !exists && name.equals(PodSpec.DEFAULT_SCHEDULER);
        if (pod.managed() && !mayBeRouted && !schedulers.isEmpty() && !schedulers.contains(name)) {
            return Optional.of(new PodCause(
                    CauseCode.WRONG_SCHEDULER,
                    "the pod is for the scheduler " + Text.quote(name) + ", which shows no sign of calling Berth",
                    remedy));
        }
        return Optional.empty();
    }
}
