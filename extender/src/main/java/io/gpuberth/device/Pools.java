package io.gpuberth.device;

import io.gpuberth.input.Limits;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.List;
import java.util.stream.IntStream;

/** Pools that several vendors need. */
public final class Pools {
    private Pools() {}

    /** A pool whose inventory cannot be read. The sentence reaches pods, so it is the same for every node. */
    public static Pool unreadable(String resource, Plugin plugin, String sentence) {
        return unreadable(resource, plugin, sentence, "");
    }

    public static Pool unreadable(String resource, Plugin plugin, String sentence, String advice) {
        return Pool.idle(resource, plugin, List.of())
                .closedBy(
                        Refusal.never(Reason.BAD_INVENTORY, resource, sentence).withAdvice(advice));
    }

    /** Closes the pool while the node advertises none of it, which is the only sign that a plugin has stopped. */
    public static Pool whileAlive(Pool pool, NodeFacts node) {
        return pool.closed() != null || node.allocatable(pool.resource()) > 0
                ? pool
                : pool.closedBy(Refusal.never(
                        Reason.FENCED, pool.resource(), "the device plugin advertises no " + pool.resource()));
    }

    /**
     * Devices among which the kubelet picks. Their ids are only positions, and those beyond the node's allocatable
     * count stand for its unhealthy ones.
     */
    public static Pool anonymous(
            NodeFacts node, String resource, Plugin plugin, String type, String mode, Load capacity) {
        long count = Math.max(node.capacity(resource), node.allocatable(resource));
        if (count > Limits.DEVICES_PER_NODE) {
            return unreadable(resource, plugin, tooMany(resource));
        }
        List<Device> devices = IntStream.range(0, (int) count)
                .mapToObj(i -> new Device(
                        Integer.toString(i),
                        type,
                        mode,
                        0,
                        capacity,
                        i < node.allocatable(resource) ? Device.Status.OPEN : Device.Status.UNHEALTHY,
                        true))
                .toList();
        return whileAlive(Pool.idle(resource, plugin, devices), node);
    }

    public static String tooMany(String resource) {
        return "the node has more than the limit of " + Limits.DEVICES_PER_NODE + " devices for " + resource;
    }
}
