package io.gpuberth.device;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.Set;

/** A refusal in words. The scheduler counts nodes by exact text, so no sentence holds a node's own numbers. */
public final class RefusalMessages {
    /** Starts each reason that the scheduler is given, so that its message shows who refused. */
    public static final String SIGNATURE = "Berth: ";

    private static final Set<Reason> IN_USE =
            Set.of(Reason.DEVICES_TAKEN, Reason.NEEDS_UNUSED_DEVICE, Reason.NOT_ENOUGH_MEMORY, Reason.NOT_ENOUGH_CORES);

    private RefusalMessages() {}

    /** For the scheduler, which passes reasons through a format string. */
    public static String forScheduler(Refusal refusal) {
        return SIGNATURE + of(refusal).replace("%", " percent");
    }

    /** The cause, and then the advice if there is any. */
    public static String of(Refusal refusal) {
        String advice = advice(refusal);
        return advice.isEmpty() ? cause(refusal) : cause(refusal) + "; " + advice;
    }

    /** Whether the scheduler's message on a waiting pod quotes any refusal of Berth's. */
    public static boolean areQuotedOn(PodFacts pod) {
        return pod.unschedulable().contains(SIGNATURE);
    }

    /** Whether it quotes this one. The scheduler keeps an extender's reasons only as text, in that message. */
    public static boolean isQuotedOn(PodFacts pod, Refusal refusal) {
        return pod.unschedulable().contains(of(refusal));
    }

    private static String advice(Refusal refusal) {
        if (!refusal.detail().isEmpty()) {
            return refusal.advice();
        }
        return switch (refusal.reason()) {
            case BAD_INVENTORY -> "see the node's Events";
            case ONE_CONTAINER_ONLY -> "ask for it in just one";
            case CANNOT_STEER -> "remove the annotations that name devices";
            case NOT_ENOUGH_MEMORY -> "ask for less" + orWait(refusal);
            case NOT_ENOUGH_CORES -> "ask for fewer" + orWait(refusal);
            case UNLOCATED_POD -> "see the Events of the node's pods";
            case HAND_OFF_STALLED -> "check the kubelet and the device plugin";
            case ADMISSION_FAILED -> "check the device plugin";
            case SHARE_TOTAL -> "if that lasts, run berth doctor";
            case SEARCH_LIMIT -> "use fewer containers that ask for devices";
            default -> "";
        };
    }

    private static String orWait(Refusal refusal) {
        return refusal.resolvable() ? ", or wait for a pod to end" : "";
    }

    public static String cause(Refusal refusal) {
        if (!refusal.detail().isEmpty()) {
            return refusal.detail();
        }
        String resource = refusal.resource();
        if (refusal.evidence().equals(Refusal.ONE_WHOLE_CARD) && IN_USE.contains(refusal.reason())) {
            return "no whole " + resource + " card is free";
        }
        return switch (refusal.reason()) {
            case INVALID_POD -> "the pod's request cannot be served";
            case UNKNOWN_NODE -> "the node is not in the inventory yet";
            case OUT_OF_SCOPE -> "the node is outside Berth's node-selector";
            case GROUP_INCOMPLETE -> "some members of the pod's group do not exist yet";
            case GROUP_DOES_NOT_FIT -> "the members of the pod's group do not all fit at once";
            case DEVICE_AFFINITY ->
                "too few " + resource + " cards have both room and a pod that the pod's device-affinity selects";
            case DEVICE_ANTI_AFFINITY ->
                "device anti-affinity keeps the pod off the " + resource
                        + " cards that have room, because of the pods on them";
            case SHARE_TOTAL -> "the node advertises too little " + resource + ", so its kubelet would reject the pod";
            case NO_DEVICES -> "the node has no " + resource + " devices";
            case BAD_INVENTORY -> "the node's inventory of " + resource + " cannot be read";
            case FENCED -> "the node takes no new " + resource + " pods for now";
            case ONE_CONTAINER_ONLY ->
                "on a node with several cards the plugin can serve " + resource + " to one app container only";
            case CANNOT_STEER -> "the node's " + resource + " plugin leaves the choice of device to the kubelet";
            case CANNOT_SHARE ->
                "the node's " + resource + " plugin gives whole devices only, and the pod asks for a share";
            case TOO_FEW_DEVICES -> "the node has too few " + resource + " devices for the pod's containers";
            case ID_NOT_SELECTED ->
                "too few " + resource + " devices match the pod's use and nouse lists of ids (UUIDs)";
            case TYPE_NOT_SELECTED ->
                "too few " + resource + " devices match the pod's use and nouse lists of card types";
            case MODE_NOT_SELECTED -> "too few " + resource + " devices are in a partition or mode that the pod names";
            case BELOW_MIN_MEMORY ->
                "too few " + resource + " devices have the memory that " + SelectionAnnotations.MIN_MEMORY
                        + " asks for";
            case LARGER_THAN_DEVICE ->
                "a share of " + resource
                        + " must fit one card, and the pod asks for more memory or cores than one card has";
            case UNSUPPORTED_MODE ->
                "the " + resource + " cards that would fit are in " + refusal.evidence()
                        + " mode, which Berth does not schedule";
            case UNHEALTHY -> "the " + resource + " devices that would fit are marked unhealthy";
            case CORDONED -> "the " + resource + " devices that would fit are closed by " + Vendors.CORDON;
            case DEVICES_TAKEN -> "too few of the " + resource + " devices that the pod accepts are free";
            case NEEDS_UNUSED_DEVICE ->
                "the pod needs whole " + resource + " cards, and too few that it accepts are unused";
            case NOT_ENOUGH_MEMORY -> lacks("memory", refusal);
            case NOT_ENOUGH_CORES -> lacks("cores", refusal);
            case UNLOCATED_POD -> "a pod with no readable record holds " + resource + " on an unknown device";
            case NUMA_SPLIT -> "no one NUMA node has enough free " + resource + " devices for numa-bind";
            case RESERVED -> "the free " + resource + " room is kept for a pod that was nominated for the node";
            case MOVED_AWAY -> "the pod replaces one that is being moved off the node";
            case QUOTA -> "the namespace's quota on " + resource + " would be exceeded";
            case HAND_OFF_STALLED -> "the node's kubelet has not taken up an earlier device pod";
            case ADMISSION_FAILED ->
                "the node's kubelet failed to admit its last " + resource
                        + " pod, so the node is tried again one pod at a time";
            case SEARCH_LIMIT ->
                "the search for a way to put the pod's containers on the node's " + resource
                        + " devices reached its limit";
        };
    }

    /** Where no pod's end would help, only the pod's own containers are in the way. */
    private static String lacks(String amount, Refusal refusal) {
        return refusal.resolvable()
                ? "not enough free " + amount + " on one " + refusal.resource() + " card"
                : "the pod's containers together ask for more " + amount + " than the node's " + refusal.resource()
                        + " cards can give them";
    }
}
