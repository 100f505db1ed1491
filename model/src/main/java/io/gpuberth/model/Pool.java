package io.gpuberth.model;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One node's devices for one resource name, such as its eight {@code nvidia.com/gpu} cards, and how much of each is in
 * use.
 *
 * @param loads what is in use on each device, in the order of {@code devices}
 * @param unlocated what pods with unknown devices hold; to be safe, it counts against every device
 * @param closed why the pool takes no new pods, or null if it does
 */
public record Pool(
        String resource,
        Plugin plugin,
        List<Device> devices,
        Links links,
        List<Load> loads,
        Load unlocated,
        @Nullable Refusal closed) {

    public static Pool idle(String resource, Plugin plugin, List<Device> devices) {
        return new Pool(resource, plugin, List.copyOf(devices), Links.UNKNOWN, noLoads(devices), Load.NONE, null);
    }

    public Pool closedBy(@Nullable Refusal refusal) {
        return new Pool(resource, plugin, devices, links, loads, unlocated, refusal);
    }

    public Pool linkedBy(Links newLinks) {
        return new Pool(resource, plugin, devices, newLinks, loads, unlocated, closed);
    }

    /** The same devices in the same order, with a changed status. */
    public Pool withDevices(UnaryOperator<Device> change) {
        return new Pool(resource, plugin, devices.stream().map(change).toList(), links, loads, unlocated, closed);
    }

    public Pool emptied() {
        return new Pool(resource, plugin, devices, links, noLoads(devices), Load.NONE, closed);
    }

    /** The same pool with other loads, by position. */
    public Pool withLoads(List<Load> newLoads) {
        return new Pool(resource, plugin, devices, links, newLoads, unlocated, closed);
    }

    public Pool withUnlocated(Load load) {
        return new Pool(resource, plugin, devices, links, loads, unlocated.plus(load), closed);
    }

    /** Adds loads by device id, whether or not they fit. Ids that the pool lacks are left out. */
    public Pool with(Map<String, Load> footprint) {
        if (footprint.isEmpty()) {
            return this;
        }
        Load[] sums = new Load[devices.size()];
        for (int i = 0; i < sums.length; i++) {
            Load added = footprint.get(devices.get(i).id());
            sums[i] = added == null ? loads.get(i) : loads.get(i).plus(added);
        }
        return new Pool(resource, plugin, devices, links, List.of(sums), unlocated, closed);
    }

    /** The device's position, or -1. */
    public int indexOf(String id) {
        for (int i = 0; i < devices.size(); i++) {
            if (devices.get(i).id().equals(id)) {
                return i;
            }
        }
        return -1;
    }

    public boolean overfilled(int device) {
        return loads.get(device).exceeds(devices.get(device).capacity());
    }

    /** The share of the pool that is allocated, from 0 to 1. */
    public double fill() {
        double sum = 0;
        for (int i = 0; i < devices.size(); i++) {
            sum += loads.get(i).shareOf(devices.get(i).capacity());
        }
        return devices.isEmpty() ? 0 : sum / devices.size();
    }

    private static List<Load> noLoads(List<Device> devices) {
        return List.copyOf(Collections.nCopies(devices.size(), Load.NONE));
    }
}
