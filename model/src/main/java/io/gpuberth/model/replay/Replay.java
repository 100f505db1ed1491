package io.gpuberth.model.replay;

import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.policy.Census;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A simulation of how well a policy packs, by the method of Weng et al. It offers pods one by one, places each if any
 * node has room, and drops it otherwise. No pod ever ends.
 *
 * @param nodes may be more than the workload was measured against, to see what they would buy
 * @param load the demand to reach as a multiple of the workload's capacity; null offers the list once, in order
 * @param schedulerPlacesCpuPods pods without devices go where kube-scheduler would put them, not the policy
 */
public record Replay(
        List<NodeState> nodes,
        Workload workload,
        @Nullable Double load,
        boolean schedulerPlacesCpuPods,
        Eligibility eligibility) {
    private static final double ROUNDING = 1e-6;

    public Replay(List<NodeState> nodes, Workload workload, @Nullable Double load, boolean schedulerPlacesCpuPods) {
        this(nodes, workload, load, schedulerPlacesCpuPods, Eligibility.ANYWHERE);
    }

    /**
     * Amounts are in devices.
     *
     * @param curve what was allocated once each whole percent of the workload's capacity had arrived, from 0
     * @param refused pods with devices that found no room
     * @param refusedCpuPods pods without devices that found none
     */
    public record Run(List<Double> curve, double allocated, int offered, int refused, int refusedCpuPods) {}

    public int capacity() {
        return nodes.stream().mapToInt(ReplayNodes::devices).sum();
    }

    public Run run(Contender contender, long seed) {
        return run(contender, seed, done -> {});
    }

    /**
     * The same seed gives every contender the same pods in the same order.
     *
     * @param progress told what share of the pods each step was
     */
    public Run run(Contender contender, long seed, DoubleConsumer progress) {
        Random random = new Random(seed);
        List<Integer> arrivals = load == null ? workload.inOrder() : workload.arrivals(load, random);
        // Ties go to the first node, and a list that is sorted by model would tilt them.
        List<Integer> shuffled =
                new ArrayList<>(IntStream.range(0, nodes.size()).boxed().toList());
        Collections.shuffle(shuffled, random);
        ReplayNodes replayNodes =
                new ReplayNodes(shuffled.stream().map(nodes::get).toList(), random);
        Census census = new Census();
        nodes.forEach(node -> node.pools().forEach(census::addDevices));
        Supplier<ReplayPolicy> placers = contender.replayPolicies(nodes, workload.pods(), census, random);

        List<Double> curve = new ArrayList<>(List.of(0.0));
        double arrived = 0;
        int refused = 0;
        int refusedCpuPods = 0;
        for (int arrival : arrivals) {
            Demand pod = workload.pods().get(arrival);
            boolean byScheduler = schedulerPlacesCpuPods && !pod.wantsDevices();
            ReplayPolicy policy = byScheduler ? new ReplayPolicy.KubeSchedulerPolicy() : placers.get();
            if (replayNodes.offer(pod, policy, node -> eligibility.allows(arrival, shuffled.get(node)))) {
                census.addPod(pod);
            } else if (pod.wantsDevices()) {
                refused++;
            } else {
                refusedCpuPods++;
            }
            progress.accept(1.0 / arrivals.size());
            arrived += workload.size(pod);
            extend(curve, 100 * arrived / Math.max(1, workload.capacity()), replayNodes.allocated());
        }
        if (load != null) {
            // The arrivals stop within one pod of the load.
            extend(curve, 100 * load, replayNodes.allocated());
        }
        return new Run(List.copyOf(curve), replayNodes.allocated(), arrivals.size(), refused, refusedCpuPods);
    }

    private static void extend(List<Double> curve, double percent, double allocated) {
        while (curve.size() <= percent + ROUNDING) {
            curve.add(allocated);
        }
    }
}
