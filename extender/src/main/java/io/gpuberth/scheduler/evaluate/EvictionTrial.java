package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Whether a pod fits one node once some occupants are gone. Each test moves only those that the last one did not. */
final class EvictionTrial implements Predicate<BitSet> {
    /** A pod that is on the node or on its way there, and what it holds. */
    record Occupant(PodInfo pod, Allocation allocation, List<Need> unlocated) {}

    /** The position after a pool's last device stands for its unlocated load. */
    private record DeviceLoad(int pool, int device, Load load) {}

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Holding(List<DeviceLoad> shares, long[] requests, Host host) {}

    private final NodeView node;
    private final PodEvaluation evaluation;
    private final NodeState full;
    private final List<Holding> holdings;
    private final Load[][] loads;
    /** The advertised resources that the pod requests. */
    private final List<String> resources;
    /** For each of them, what the scheduler's totals leave over with the pod on the node. */
    private final long[] spare;

    private final BitSet gone = new BitSet();
    private Host requested;

    /** Positions beyond the occupants are victims of whom nothing is known, and free nothing. */
    EvictionTrial(NodeView node, PodEvaluation evaluation, PodInfo pod, List<Occupant> occupants) {
        this.node = node;
        this.evaluation = evaluation;
        full = node.offeredTo(pod);
        requested = full.requested();
        loads = full.pools().stream()
                .map(pool -> Stream.concat(pool.loads().stream(), Stream.of(pool.unlocated()))
                        .toArray(Load[]::new))
                .toArray(Load[][]::new);
        resources = node.facts().allocatable().keySet().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0)
                .toList();
        spare = resources.stream().mapToLong(node.facts()::allocatable).toArray();
        count(requests(pod), -1);
        node.boundPods().forEach(boundPod -> count(requests(boundPod.pod()), -1));
        Stream.concat(
                        node.assumedPods().stream(),
                        node.reservations().stream()
                                .filter(assumed -> assumed.pod().priority() >= pod.priority()))
                .map(AssumedPod::pod)
                .filter(other -> !other.uid().equals(pod.uid()))
                .forEach(other -> count(requests(other), -1));
        List<Map<String, Integer>> positions =
                full.pools().stream().map(EvictionTrial::positions).toList();
        holdings = occupants.stream().map(each -> holding(each, positions)).toList();
    }

    @Override
    public boolean test(BitSet victims) {
        gone.xor(victims);
        for (int at = gone.nextSetBit(0); at >= 0 && at < holdings.size(); at = gone.nextSetBit(at + 1)) {
            move(holdings.get(at), victims.get(at));
        }
        gone.clear();
        gone.or(victims);
        for (long left : spare) {
            if (left < 0) {
                return false;
            }
        }
        return evaluation.refusal(node, state()) == null;
    }

    private void move(Holding holding, boolean leaves) {
        count(holding.requests(), leaves ? 1 : -1);
        requested = leaves ? requested.minus(holding.host()) : requested.plus(holding.host());
        for (DeviceLoad share : holding.shares()) {
            Load before = loads[share.pool()][share.device()];
            loads[share.pool()][share.device()] = leaves ? before.minus(share.load()) : before.plus(share.load());
        }
    }

    /** A view of the running loads, good until the next test. */
    private NodeState state() {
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

    private Holding holding(Occupant occupant, List<Map<String, Integer>> positions) {
        List<DeviceLoad> shares = new ArrayList<>();
        for (int at = 0; at < loads.length; at++) {
            Pool pool = full.pools().get(at);
            for (Map.Entry<String, Load> held :
                    occupant.allocation().footprint(pool.resource()).entrySet()) {
                Integer device = positions.get(at).get(held.getKey());
                if (device != null) {
                    shares.add(new DeviceLoad(at, device, held.getValue()));
                }
            }
            for (Need need : occupant.unlocated()) {
                if (need.resource().equals(pool.resource())) {
                    shares.add(new DeviceLoad(at, pool.devices().size(), need.worstCase(pool)));
                }
            }
        }
        return new Holding(
                shares, requests(occupant.pod()), occupant.pod().demand().host());
    }

    private void count(long[] requests, int sign) {
        for (int i = 0; i < spare.length; i++) {
            spare[i] += sign * requests[i];
        }
    }

    private long[] requests(PodInfo pod) {
        long[] requests = new long[resources.size()];
        for (int i = 0; i < requests.length; i++) {
            requests[i] = pod.facts().spec().request(resources.get(i));
        }
        return requests;
    }

    private static Map<String, Integer> positions(Pool pool) {
        Map<String, Integer> positions = new HashMap<>();
        for (int device = 0; device < pool.devices().size(); device++) {
            positions.put(pool.devices().get(device).id(), device);
        }
        return positions;
    }
}
