package io.gpuberth.model;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Chooses the node on which a pod displaces the fewest and least important pods, and never breaks a disruption budget. */
public final class PreemptionPlanner {
    /** As many as kube-scheduler compares at least. */
    private static final int NODES_COMPARED = 100;
    /** For all nodes together. It settles a few nodes of 16 candidates each. */
    private static final int TRIALS = 50_000;

    /** @param fitsWithout as for {@link Preemption#chooseByPosition} */
    public record NodeCandidates(String node, List<Preemption.Candidate> candidates, Predicate<BitSet> fitsWithout) {}

    /** The victims are by descending priority. Some or all of them may be leaving already. */
    public record NodeVictims(String node, List<Preemption.Candidate> victims) {}

    private record NodeSearch(String node, Preemption search) {}

    private PreemptionPlanner() {}

    /** The nodes are taken one by one until enough have room, so the likeliest should come first. Of equals, the first wins. */
    public static Optional<NodeVictims> choose(
            Iterator<NodeCandidates> nodes, Map<String, Integer> disruptionsAllowed) {
        List<NodeSearch> searches = new ArrayList<>();
        int withinBudgets = 0;
        while (withinBudgets < NODES_COMPARED && nodes.hasNext()) {
            NodeCandidates node = nodes.next();
            Preemption search = new Preemption(node.candidates(), new BitSet(), disruptionsAllowed, node.fitsWithout());
            if (search.findGreedily()) {
                searches.add(new NodeSearch(node.node(), search));
                withinBudgets += search.cost().violations() == 0 ? 1 : 0;
            }
        }
        Comparator<NodeSearch> leastHarm =
                Comparator.comparing(each -> each.search().cost(), VictimRanking.VictimCost.LEAST_FIRST);
        searches.sort(leastHarm);
        int trials = TRIALS;
        for (NodeSearch each : searches) {
            trials = each.search().improve(trials);
        }
        return searches.stream()
                .min(leastHarm)
                .filter(each -> each.search().cost().violations() == 0)
                .map(each ->
                        new NodeVictims(each.node(), each.search().eviction().victims()));
    }
}
