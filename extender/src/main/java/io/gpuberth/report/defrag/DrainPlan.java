package io.gpuberth.report.defrag;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.model.Device;
import io.gpuberth.model.Plugin;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * What draining some devices of a node takes.
 *
 * @param devices their ids, sorted
 * @param moves it lists as staying the pods on these devices that it does not move, and no others
 */
public record DrainPlan(NodeView node, Set<String> devices, MovePlan moves) {
    /** @param namespace whose pods may move; empty for all */
    public static DrainPlan of(ClusterSession session, String namespace, String nodeName, List<String> names) {
        MoveSnapshot snapshot = MoveSnapshot.take(session, namespace);
        NodeView node = snapshot.cluster().node(nodeName);
        Set<String> devices = new TreeSet<>();
        for (String name : names) {
            Set<String> ids = idsOf(name, node, session.vendors());
            if (ids.isEmpty()) {
                throw unknown(name, node);
            }
            devices.addAll(ids);
        }
        MovePlan plan = snapshot.search().moveOff(node.name(), devices, Integer.MAX_VALUE);
        List<MovePlan.StayingPod> staying = node.boundPods().stream()
                .filter(bound -> !bound.pod().facts().deleting()
                        && (!bound.unlocated().isEmpty()
                                || bound.allocation().grants().stream()
                                        .anyMatch(grant -> devices.contains(grant.device()))))
                .map(BoundPod::pod)
                .filter(pod ->
                        plan.moves().stream().noneMatch(move -> move.pod().uid().equals(pod.uid())))
                .map(pod -> plan.staying().stream()
                        .filter(each -> each.pod().uid().equals(pod.uid()))
                        .findFirst()
                        .orElse(new MovePlan.StayingPod(pod, StayReason.NO_ROOM)))
                .toList();
        return new DrainPlan(
                node,
                devices,
                new MovePlan(plan.moves(), plan.emptiedNodes(), plan.freedDevices(), "", false, staying));
    }

    /** By id or by a card's index. Empty if the node has no such device that can be closed. */
    public static Set<String> idsOf(String name, NodeView node, Vendors vendors) {
        return node.idle().pools().stream()
                .filter(pool -> pool.plugin().is(Plugin.Trait.STEERABLE))
                .flatMap(pool -> vendors.devicesNamed(name, node.facts(), pool).stream())
                .collect(Collectors.toSet());
    }

    public String summary() {
        return "Draining " + Phrases.some(List.copyOf(devices), 5) + " on " + node.name() + " takes "
                + Phrases.count(moves.moves().size(), "move") + ".";
    }

    private static BadInput unknown(String name, NodeView node) {
        List<String> ids = node.idle().pools().stream()
                .filter(pool -> pool.plugin().is(Plugin.Trait.STEERABLE))
                .flatMap(pool -> pool.devices().stream())
                .map(Device::id)
                .toList();
        if (!ids.isEmpty()) {
            return new BadInput(
                    node.facts().ref() + " has no device " + Text.quote(name) + "; it has " + Phrases.some(ids, 8));
        }
        return new BadInput(
                node.idle().pools().isEmpty()
                        ? node.facts().ref() + " has no devices"
                        : "on " + node.facts().ref()
                                + " the kubelet picks the devices, so no single one can be closed; use kubectl drain");
    }
}
