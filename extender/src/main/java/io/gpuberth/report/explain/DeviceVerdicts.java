package io.gpuberth.report.explain;

import io.gpuberth.device.Vendors;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.DeviceAffinity;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Selector;
import io.gpuberth.model.explain.Room;
import io.gpuberth.report.inspect.DeviceAmount;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Compares each container's request with each device of a node. */
final class DeviceVerdicts {
    private DeviceVerdicts() {}

    static List<Explanation.DeviceVerdict> of(NodeState node, Demand demand, DeviceAffinity affinity) {
        List<Explanation.DeviceVerdict> verdicts = new ArrayList<>();
        for (Need need : demand.needs()) {
            Pool pool = node.pool(need.resource());
            if (pool != null) {
                for (Ask ask : need.asks()) {
                    IntStream.range(0, pool.devices().size())
                            .forEach(at -> verdicts.add(of(pool, at, ask, need.selector(), affinity)));
                }
            }
        }
        return verdicts;
    }

    private static Explanation.DeviceVerdict of(
            Pool pool, int at, Ask ask, Selector selector, DeviceAffinity affinity) {
        Device device = pool.devices().get(at);
        Refusal closed = pool.closed();
        Reason reason = closed != null ? closed.reason() : Fit.rejects(pool, at, ask, selector);
        reason = reason != null ? reason : affinity.rejects(pool, device);
        // A device that is taken whole is only free or not, whatever its size.
        boolean shared = pool.plugin().is(Plugin.Trait.SHARING);
        Load left = Room.free(pool, at);
        DeviceAmount asked = DeviceAmount.of(shared ? ask.loadOn(device) : new Load(1, 0, 0), pool);
        DeviceAmount free = DeviceAmount.of(shared ? left : new Load(left.slots(), 0, 0), pool);
        String message = reason == null
                ? "has room"
                : switch (reason) {
                    case ID_NOT_SELECTED -> "ruled out by its id";
                    case TYPE_NOT_SELECTED -> "ruled out by its type (" + orUnknown(device.type()) + ")";
                    case MODE_NOT_SELECTED -> "ruled out by its mode (" + orUnknown(device.mode()) + ")";
                    case BELOW_MIN_MEMORY ->
                        "has "
                                + DeviceAmount.size(
                                        DeviceAmount.of(device.capacity(), pool).memoryBytes()) + ", not the "
                                + DeviceAmount.size(selector.minMemoryBytes()) + " asked for";
                    case LARGER_THAN_DEVICE -> "too small even when empty";
                    case UNSUPPORTED_MODE -> "in a mode that Berth does not schedule";
                    case UNHEALTHY -> "unhealthy";
                    case CORDONED -> "closed by " + Vendors.CORDON;
                    case DEVICES_TAKEN -> device.capacity().slots() == 1 ? "taken" : "every sharing slot is taken";
                    case NEEDS_UNUSED_DEVICE -> "in use, and the pod wants it alone";
                    case NOT_ENOUGH_MEMORY -> "short by " + DeviceAmount.size(asked.memoryBytes() - free.memoryBytes());
                    case NOT_ENOUGH_CORES ->
                        free.cores() == 0
                                ? "no cores left"
                                : "short by " + (asked.cores() - free.cores()) + "% of its cores";
                    case UNLOCATED_POD -> "may hold a pod whose device is unknown";
                    case DEVICE_AFFINITY -> "holds no pod that the device-affinity selects";
                    case DEVICE_ANTI_AFFINITY -> "ruled out by device anti-affinity with a pod on it";
                    default -> "takes no new pods";
                };
        return new Explanation.DeviceVerdict(
                ask.container(),
                pool.resource(),
                device.id(),
                asked,
                free,
                reason == null ? "" : reason.label(),
                message);
    }

    private static String orUnknown(String text) {
        return text.isEmpty() ? "unknown" : text;
    }
}
