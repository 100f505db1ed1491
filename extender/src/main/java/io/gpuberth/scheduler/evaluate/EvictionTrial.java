package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeWithoutVictims;
import io.gpuberth.model.NodeWithoutVictims.HeldByPod;
import io.gpuberth.model.Preemption;
import io.gpuberth.scheduler.cache.AssumedPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Whether a pod fits one node once some occupants are gone: by its constraints, and by the scheduler's totals. */
final class EvictionTrial implements Predicate<BitSet> {
    /** A pod that is on the node or on its way there, and what it holds. */
    record Occupant(PodInfo pod, Allocation allocation, List<Need> unlocated) {
        Preemption.Candidate candidate(boolean leaving, Set<String> budgets) {
            Set<String> devices = new HashSet<>();
            allocation.grants().forEach(grant -> devices.add(grant.resource() + "/" + grant.device()));
            return new Preemption.Candidate(pod.uid(), pod.priority(), leaving, budgets, devices);
        }
    }

    private final NodeView node;
    private final PodEvaluation evaluation;
    private final NodeWithoutVictims devices;

    /** The advertised resources that the pod requests. */
    private final List<String> resources;

    /** For each of them, what the scheduler's totals leave over with the pod on the node. */
    private final long[] spare;

    private final List<long[]> requestsByOccupant;
    private final BitSet gone = new BitSet();

    /** Positions beyond the occupants are victims of whom nothing is known, and free nothing. */
    EvictionTrial(NodeView node, PodEvaluation evaluation, PodInfo pod, List<Occupant> occupants) {
        this.node = node;
        Map<String, Integer> positions = new HashMap<>();
        occupants.forEach(each -> positions.put(each.pod().uid(), positions.size()));
        this.evaluation =
                evaluation.without(other -> positions.containsKey(other.uid()) && gone.get(positions.get(other.uid())));
        devices = new NodeWithoutVictims(
                node.offeredTo(pod),
                occupants.stream()
                        .map(each -> new HeldByPod(
                                each.allocation(),
                                each.unlocated(),
                                each.pod().demand().host()))
                        .toList());
        resources = node.facts().allocatable().keySet().stream()
                .filter(resource -> pod.facts().spec().request(resource) > 0)
                .toList();
        requestsByOccupant =
                occupants.stream().map(each -> requests(each.pod())).toList();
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
    }

    @Override
    public boolean test(BitSet victims) {
        gone.xor(victims);
        for (int at = gone.nextSetBit(0); at >= 0 && at < requestsByOccupant.size(); at = gone.nextSetBit(at + 1)) {
            devices.move(at, victims.get(at));
            count(requestsByOccupant.get(at), victims.get(at) ? 1 : -1);
        }
        gone.clear();
        gone.or(victims);
        return Arrays.stream(spare).allMatch(left -> left >= 0) && evaluation.refusal(node, devices.state()) == null;
    }

    private void count(long[] requests, int sign) {
        Arrays.setAll(spare, i -> spare[i] + sign * requests[i]);
    }

    private long[] requests(PodInfo pod) {
        return resources.stream().mapToLong(pod.facts().spec()::request).toArray();
    }
}
