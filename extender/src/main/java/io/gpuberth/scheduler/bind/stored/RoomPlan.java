package io.gpuberth.scheduler.bind.stored;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/**
 * Which pods are to leave a node, and why. It is stored on the object that it is for, so that every replica carries out
 * the same plan: a preemption on the waiting pod, and moves on the node that the pods leave.
 *
 * @param uid of the object that carries it. A plan with another came with a copied manifest, and means nothing
 * @param at when it was made, in Unix milliseconds. It tells one plan from the next
 * @param waiting the pod for which the freed room is kept, if any
 * @param approved false for a preemption until it has its turn, and for automatic moves until no others are under way
 * @param turn a version that the pod had while it carried the plan. Of rival preemptions, the lower goes first
 */
public record RoomPlan(
        int version,
        String uid,
        PlanCause cause,
        String node,
        long at,
        @Nullable PodIdentity waiting,
        boolean approved,
        long turn,
        List<Victim> victims) {
    public static final String KEY = "gpuberth.io/room-plan";
    private static final int VERSION = 1;

    public enum PlanCause {
        PREEMPTION,
        DEFRAG,
        DRAIN,
        AUTOMATIC_DEFRAG;

        @JsonValue
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public record PodIdentity(String namespace, String name, String uid) {
        public PodIdentity {
            requireNonNull(namespace);
            requireNonNull(name);
            requireNonNull(uid);
        }

        public static PodIdentity of(PodFacts pod) {
            return new PodIdentity(pod.namespace(), pod.name(), pod.uid());
        }

        public ObjectRef ref() {
            return ObjectRef.pod(namespace, name);
        }
    }

    /**
     * Where a moved pod's replacement is to go.
     *
     * @param controller the UID of the controller that makes it
     * @param createdAfter when that controller's newest bound pod was created, in Unix seconds. A later one is a replacement
     * @param waiting the UIDs of its earlier pods that had no node. One of them may take the place first
     * @param devices empty where the kubelet picks
     */
    public record Replacement(
            String controller, long createdAfter, List<String> waiting, String node, List<String> devices) {
        public Replacement {
            requireNonNull(controller);
            requireNonNull(node);
            waiting = List.copyOf(waiting);
            devices = List.copyOf(devices);
        }

        public boolean matches(PodFacts pod) {
            return pod.controller() != null
                    && pod.controller().uid().equals(controller)
                    && (pod.created() > createdAfter || waiting.contains(pod.uid()));
        }
    }

    public record Victim(PodIdentity pod, @Nullable Replacement replacement) {
        public Victim {
            requireNonNull(pod);
        }
    }

    public RoomPlan {
        requireNonNull(uid);
        requireNonNull(cause);
        requireNonNull(node);
        victims = List.copyOf(victims);
    }

    public static RoomPlan preemption(PodFacts pod, String node, List<PodFacts> victims, Instant now) {
        return new RoomPlan(
                VERSION,
                pod.uid(),
                PlanCause.PREEMPTION,
                node,
                now.toEpochMilli(),
                PodIdentity.of(pod),
                false,
                0,
                victims.stream()
                        .map(victim -> new Victim(PodIdentity.of(victim), null))
                        .toList());
    }

    public static RoomPlan moves(
            NodeFacts node, PlanCause cause, @Nullable PodFacts waiting, List<Victim> victims, Instant now) {
        return new RoomPlan(
                VERSION,
                node.uid(),
                cause,
                node.name(),
                now.toEpochMilli(),
                waiting == null ? null : PodIdentity.of(waiting),
                cause != PlanCause.AUTOMATIC_DEFRAG,
                0,
                victims);
    }

    /** The preemption for a pod that still waits. Whoever owns the pod can write this, so nothing in it is taken on trust. */
    public static Optional<RoomPlan> of(PodFacts pod) {
        return pod.bound()
                ? Optional.empty()
                : read(pod.annotation(KEY), pod.uid())
                        .filter(plan -> plan.cause == PlanCause.PREEMPTION
                                && PodIdentity.of(pod).equals(plan.waiting));
    }

    public static Optional<RoomPlan> of(NodeFacts node) {
        return read(node.annotation(KEY), node.uid())
                .filter(plan -> plan.cause != PlanCause.PREEMPTION && plan.node.equals(node.name()));
    }

    /** Where room is being made for the pod, by Berth's preemption or the scheduler's; or empty. */
    public static String nominatedNode(PodFacts pod) {
        return of(pod).map(RoomPlan::node).orElse(pod.nominatedNode());
    }

    public RoomPlan approve(long holderVersion) {
        return new RoomPlan(version, uid, cause, node, at, waiting, true, holderVersion, victims);
    }

    /**
     * The pod's place among rivals of its priority. Until its plan is approved that is the pod's version, which only grows.
     * So a plan whose write arrives late can never overtake one that has begun to evict.
     */
    public static long turnOf(PodFacts pod) {
        return of(pod).map(plan -> plan.approved ? plan.turn : pod.version()).orElse(0L);
    }

    /** Whether the pod replaces one that these moves take off the node, and none that they keep on it. */
    public boolean keepsOff(PodFacts pod) {
        List<String> targets = victims.stream()
                .flatMap(victim -> Stream.ofNullable(victim.replacement()))
                .filter(replacement -> replacement.matches(pod))
                .map(Replacement::node)
                .toList();
        return !targets.isEmpty() && !targets.contains(node);
    }

    /** With fewer victims there is no room to keep for the waiting pod. */
    public RoomPlan withOnly(List<Victim> some) {
        return new RoomPlan(version, uid, cause, node, at, some.equals(victims) ? waiting : null, approved, turn, some);
    }

    public Set<String> victimUids() {
        return victims.stream().map(victim -> victim.pod().uid()).collect(Collectors.toSet());
    }

    public String text() {
        return Json.MAPPER.writeValueAsString(this);
    }

    /** A plan that cannot be read evicts nobody, and the next one replaces it. */
    private static Optional<RoomPlan> read(String text, String uid) {
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.ofNullable(StoredJson.read(text, new TypeReference<RoomPlan>() {}, "a plan"))
                            .filter(plan -> plan.version == VERSION && plan.uid.equals(uid));
        } catch (BadInput e) {
            return Optional.empty();
        }
    }
}
