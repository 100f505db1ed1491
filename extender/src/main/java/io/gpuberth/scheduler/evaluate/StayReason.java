package io.gpuberth.scheduler.evaluate;

/** Why a pod is in no plan of moves, wherever there may be room. */
public enum StayReason {
    NOT_SELECTED("it is not among the pods that were selected"),
    OTHER_SCHEDULER("its scheduler does not call Berth"),
    NO_CONTROLLER("no controller would replace it"),
    BELONGS_TO_NODE("it is a DaemonSet's pod or a static pod"),
    UNKNOWN_CONTROLLER(
            "Berth cannot tell whether its controller would replace it; if so, set gpuberth.io/movable to true"),
    JOB_WOULD_FAIL("its Job would fail or not replace it; see the Job's backoffLimit and podFailurePolicy"),
    OPTED_OUT("it has opted out by an annotation"),
    IN_TRANSITION("it is starting or being deleted"),
    NODE_NOT_READY("its node is not Ready"),
    UNREADABLE("Berth cannot read its request or its devices"),
    DISRUPTION_BUDGET("its disruption budget allows no eviction, or it has several budgets"),
    GROUP("it is a member of a group"),
    PINNED("it names its node or its devices"),
    POD_AFFINITY("it has required pod affinity or anti-affinity"),
    DEVICE_AFFINITY("device affinity ties it to another pod"),
    TOPOLOGY_SPREAD("it has a hard topology spread constraint"),
    HOST_PORT("it uses a host port"),
    VOLUME("it has a volume that may be tied to a node"),
    RESOURCE_CLAIM("it has a resource claim"),
    NO_ROOM("it fits on no other device, or its disruption budget is used up by the other moves");

    private final String sentence;

    StayReason(String sentence) {
        this.sentence = sentence;
    }

    public String sentence() {
        return sentence;
    }
}
