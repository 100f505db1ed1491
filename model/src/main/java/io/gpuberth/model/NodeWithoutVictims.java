package io.gpuberth.model;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A node's state as a search tries one set of victims after another. Each step moves only those that differ. */
public final class NodeWithoutVictims {
    /** What one possible victim holds. {@code unlocated} are its needs whose devices are unknown. */
    public record HeldByPod(Allocation allocation, List<Need> unlocated, Host host) {}

    /** The position after a pool's last device stands for its unlocated load. */
    private record DeviceLoad(int pool, int device, Load load) {}

    private final NodeState full;
    private final List<HeldByPod> pods;
    private final List<List<DeviceLoad>> loadsByPod;
    private final Load[][] loads;
    private Host requested;

    /** @param full the node with all of these pods on it */
    public NodeWithoutVictims(NodeState full, List<HeldByPod> pods) {
        this.full = full;
        this.pods = pods;
        requested = full.requested();
        loads = full.pools().stream()
                .map(pool -> Stream.concat(pool.loads().stream(), Stream.of(pool.unlocated()))
                        .toArray(Load[]::new))
                .toArray(Load[][]::new);
        List<Map<String, Integer>> positions =
                full.pools().stream().map(NodeWithoutVictims::positions).toList();
        loadsByPod = pods.stream().map(pod -> loadsOf(pod, positions)).toList();
    }

    /** Takes the pod at that position off the node, or puts it back. */
    public void move(int pod, boolean leaves) {
        requested = leaves
                ? requested.minus(pods.get(pod).host())
                : requested.plus(pods.get(pod).host());
        for (DeviceLoad held : loadsByPod.get(pod)) {
            Load before = loads[held.pool()][held.device()];
            loads[held.pool()][held.device()] = leaves ? before.minus(held.load()) : before.plus(held.load());
        }
    }

    /** Good until the next move. */
    public NodeState state() {
        List<Pool> pools = new ArrayList<>(loads.length);
        for (int at = 0; at < loads.length; at++) {
            Pool pool = full.pools().get(at);
            int devices = pool.devices().size();
            pools.add(new Pool(
                    pool.resource(),
                    pool.plugin(),
                    pool.devices(),
                    pool.links(),
                    Arrays.asList(loads[at]).subList(0, devices),
                    loads[at][devices],
                    pool.closed()));
        }
        return new NodeState(pools, full.allocatable(), requested, full.deviceStrategy());
    }

    private List<DeviceLoad> loadsOf(HeldByPod pod, List<Map<String, Integer>> positions) {
        List<DeviceLoad> held = new ArrayList<>();
        for (int at = 0; at < loads.length; at++) {
            Pool pool = full.pools().get(at);
            for (Map.Entry<String, Load> each :
                    pod.allocation().footprint(pool.resource()).entrySet()) {
                Integer device = positions.get(at).get(each.getKey());
                if (device != null) {
                    held.add(new DeviceLoad(at, device, each.getValue()));
                }
            }
            for (Need need : pod.unlocated()) {
                if (need.resource().equals(pool.resource())) {
                    held.add(new DeviceLoad(at, pool.devices().size(), need.worstCase(pool)));
                }
            }
        }
        return held;
    }

    private static Map<String, Integer> positions(Pool pool) {
        Map<String, Integer> positions = new HashMap<>();
        for (int device = 0; device < pool.devices().size(); device++) {
            positions.put(pool.devices().get(device).id(), device);
        }
        return positions;
    }
}
