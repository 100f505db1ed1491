package io.gpuberth.report.explain;

import io.gpuberth.model.Allocation;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.QuotaTrial;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * How many pods of one template are to run together.
 *
 * @param nodes those that they may take
 * @param onePerNode as for a DaemonSet
 * @param groupSize how many of them start whole or not at all; 0 outside a group
 */
record Replicas(int count, List<NodeView> nodes, boolean onePerNode, int groupSize) {
    /**
     * The outcome of placing them one by one.
     *
     * @param next one more replica, in the cluster with those that were placed
     * @param nodes one for each placed replica
     * @param needsDra some were placed where only the scheduler knows whether a device is free
     * @param overdrafts of the quotas, if the scenario lets them be exceeded
     */
    record PlacedReplicas(Scenario next, List<String> nodes, boolean needsDra, List<QuotaTrial.Overdraft> overdrafts) {
        int count() {
            return nodes.size();
        }
    }

    private record OpenNode(NodeView node, boolean byDra, double cost) {
        static final Comparator<OpenNode> BEST_FIRST = Comparator.comparing(OpenNode::byDra)
                .thenComparingDouble(OpenNode::cost)
                .thenComparing(each -> each.node().name());

        static OpenNode of(NodeView node, PodEvaluation evaluation) {
            return new OpenNode(node, evaluation.usesDra(node), evaluation.costs(List.of(node))[0]);
        }
    }

    Replicas only(NodeView node) {
        return new Replicas(count, List.of(node), onePerNode, groupSize);
    }

    /** Whether those that were placed may start without the rest. */
    boolean start(PlacedReplicas placed) {
        return placed.count() >= Math.min(groupSize, count);
    }

    /** Each takes the node that the policy likes best. A node that has refused one replica would refuse the later ones. */
    PlacedReplicas place(Scenario start) {
        TrialCluster cluster = start.cluster().copy();
        Scenario first = start.on(cluster);
        PodTrial firstTrial = first.trial();
        PriorityQueue<OpenNode> open = new PriorityQueue<>(OpenNode.BEST_FIRST);
        nodes.stream()
                .map(cluster::view)
                .filter(node -> firstTrial.evaluation().refusal(node) == null)
                .forEach(node -> open.add(OpenNode.of(node, firstTrial.evaluation())));

        List<String> taken = new ArrayList<>();
        List<QuotaTrial.Overdraft> overdrafts = List.of();
        boolean needsDra = false;
        Scenario next = first;
        while (taken.size() < count && !open.isEmpty()) {
            OpenNode best = open.remove();
            NodeView node = best.node();
            PodTrial trial = next.trial();
            if (trial.on(node).fits()
                    && trial.evaluation().place(node, node.offeredTo(next.pod())) instanceof Allocation devices) {
                cluster.add(next.pod(), node, devices);
                taken.add(node.name());
                needsDra |= best.byDra();
                overdrafts = cluster.quotas().overdrafts(next.pod(), devices);
                next = first.replica(taken.size());
                if (!onePerNode) {
                    open.add(OpenNode.of(cluster.view(node), next.trial().evaluation()));
                }
            }
        }
        return new PlacedReplicas(next, taken, needsDra, overdrafts);
    }
}
