package io.gpuberth.report.inspect;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Device;
import io.gpuberth.report.JsonEnum;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node's devices and who is on them.
 *
 * @param partition for a node whose vendor has a {@link PartitioningHook}
 * @param faults what is wrong with its inventory, or with the records of its pods
 * @param ready if not, every pool is closed
 * @param troubles all that an operator should look into, the faults included
 */
public record NodeReport(
        String name,
        boolean ready,
        boolean cordoned,
        List<PoolReport> pools,
        @Nullable Partitioning partition,
        List<String> faults,
        List<Trouble> troubles,
        List<Reservation> reservations,
        List<PlannedEviction> evictions) {

    public enum TroubleCode implements JsonEnum {
        NOT_READY,
        PARTITIONING,
        CLOSED,
        OUT_OF_SERVICE,
        OVERFILLED,
        OVERCOMMITTED,
        FAULT
    }

    public record Trouble(TroubleCode code, String message) {}

    /**
     * Room that is kept for a pod.
     *
     * @param replacement the pod is being moved, and the room is for its replacement
     * @param devices empty where the kubelet picks
     */
    public record Reservation(
            String namespace, String name, boolean replacement, List<String> devices, String message) {}

    /** A pod that is to leave the node. {@code to} is the node for its replacement, or empty. */
    public record PlannedEviction(String namespace, String name, RoomPlan.PlanCause cause, String to, String message) {}

    /**
     * @param steered Berth picks the device; otherwise the kubelet does, and the ids are only positions
     * @param replicas each device is one of several replicas of a card, and has that part of the card's size
     * @param replicatedCards how many cards those are; 0 if that is unknown, or the devices are no replicas
     * @param closed why it takes no new pods; empty while it does
     */
    public record PoolReport(
            String vendor,
            String resource,
            boolean steered,
            boolean shared,
            boolean replicas,
            long replicatedCards,
            String closed,
            LargestRequest largest,
            List<DeviceReport> devices) {}

    /** The largest requests that still fit, and in {@code text} the limits that ask for them. */
    public record LargestRequest(int wholeDevices, long memoryBytes, int cores, String text) {}

    public record DeviceReport(
            String id,
            String type,
            String mode,
            Health health,
            double fill,
            boolean overfilled,
            DeviceAmount capacity,
            DeviceAmount used,
            List<PodOnDevice> pods) {}

    public enum Health implements JsonEnum {
        HEALTHY,
        UNHEALTHY,
        CORDONED,
        UNSUPPORTED;

        static Health of(Device.Status status) {
            return switch (status) {
                case OPEN -> HEALTHY;
                case UNHEALTHY -> UNHEALTHY;
                case CORDONED -> CORDONED;
                case UNSUPPORTED -> UNSUPPORTED;
            };
        }
    }

    public enum PodStage implements JsonEnum {
        BINDING,
        STARTING,
        RUNNING,
        TERMINATING;

        static PodStage of(PodFacts pod) {
            if (!pod.bound()) {
                return BINDING;
            }
            return pod.deleting() ? TERMINATING : pod.phase() == PodFacts.PodPhase.PENDING ? STARTING : RUNNING;
        }
    }

    public record PodOnDevice(String namespace, String name, PodStage state, DeviceAmount holds) {}

    public enum PartitioningState implements JsonEnum {
        READY,
        REPARTITIONING,
        FAILED,
        MISMATCH,
        UNREADABLE,
        UNSUPPORTED
    }

    /** {@code step}, {@code target} and {@code note} are of the last repartition, or empty. */
    public record Partitioning(PartitioningState state, String profile, String step, String target, String note) {}
}
