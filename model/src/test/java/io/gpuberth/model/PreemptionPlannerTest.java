package io.gpuberth.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PreemptionPlannerTest {
    private static final int CARD = 16;
    private static final Map<String, Integer> ALLOWED = Map.of("none", 0, "one", 1, "two", 2);

    private record Resident(Preemption.Candidate candidate, int memory) {}

    private record SmallNode(String name, int cards, List<Resident> pods) {
        boolean fits(BitSet gone, int count, int memory) {
            int[] used = new int[cards];
            for (int at = gone.nextClearBit(0); at < pods.size(); at = gone.nextClearBit(at + 1)) {
                for (String card : pods.get(at).candidate().devices()) {
                    used[Integer.parseInt(card)] += pods.get(at).memory();
                }
            }
            return Arrays.stream(used).filter(each -> each + memory <= CARD).count() >= count;
        }
    }

    @Test
    void noSetOnAnyNodeIsBetterThanThePlannedOne() {
        int planned = 0;
        for (int seed = 0; seed < 200; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            List<SmallNode> nodes = IntStream.range(0, random.nextInt(1, 4))
                    .mapToObj(i -> node("n" + i, random))
                    .toList();
            int count = random.nextInt(1, 3);
            int memory = random.nextInt(6, CARD + 1);

            Optional<PreemptionPlanner.NodeVictims> plan = PreemptionPlanner.choose(
                    nodes.stream()
                            .map(node -> new PreemptionPlanner.NodeCandidates(
                                    node.name(),
                                    node.pods().stream()
                                            .map(Resident::candidate)
                                            .toList(),
                                    gone -> node.fits(gone, count, memory)))
                            .iterator(),
                    ALLOWED);

            assertThat(plan.map(each -> harm(each.victims())))
                    .as("seed %d", seed)
                    .isEqualTo(leastHarm(nodes, count, memory));
            planned += plan.filter(each -> each.victims().size() > 1).isPresent() ? 1 : 0;
        }
        assertThat(planned).as("cases with several victims").isGreaterThan(50);
    }

    private static Optional<Long> leastHarm(List<SmallNode> nodes, int count, int memory) {
        long least = Long.MAX_VALUE;
        for (SmallNode node : nodes) {
            for (long bits = 0; bits < 1L << node.pods().size(); bits++) {
                BitSet gone = BitSet.valueOf(new long[] {bits});
                if (node.fits(gone, count, memory)) {
                    least = Math.min(
                            least,
                            harm(gone.stream()
                                    .mapToObj(at -> node.pods().get(at).candidate())
                                    .toList()));
                }
            }
        }
        return Optional.of(least).filter(harm -> harm < Long.MAX_VALUE);
    }

    /** Kubernetes' order as one number: the highest priority, then the number of pods, then their priorities' sum. */
    private static long harm(List<Preemption.Candidate> victims) {
        Map<String, Integer> left = new HashMap<>(ALLOWED);
        long highest = 0;
        long sum = 0;
        for (Preemption.Candidate victim : victims) {
            if (!victim.leaving()) {
                if (victim.budgets().stream().anyMatch(budget -> left.merge(budget, -1, Integer::sum) < 0)) {
                    return Long.MAX_VALUE;
                }
                highest = Math.max(highest, victim.priority());
                sum += 1_000 + victim.priority();
            }
        }
        return (highest * 100_000 + sum) * 100 + victims.size();
    }

    private static SmallNode node(String name, SplittableRandom random) {
        int[] used = new int[random.nextInt(2, 5)];
        List<Resident> pods = new ArrayList<>();
        for (int tries = 0; tries < 40 && pods.size() < 13; tries++) {
            int memory = random.nextInt(1, 9);
            Set<Integer> cards = random.ints(random.nextInt(5) == 0 ? 2 : 1, 0, used.length)
                    .boxed()
                    .collect(Collectors.toSet());
            if (cards.stream().allMatch(card -> used[card] + memory <= CARD)) {
                cards.forEach(card -> used[card] += memory);
                Set<String> budgets = random.nextInt(3) > 0
                        ? Set.of()
                        : Set.of(List.of("none", "one", "two").get(random.nextInt(3)));
                pods.add(new Resident(
                        new Preemption.Candidate(
                                name + "-" + pods.size(),
                                random.nextInt(1, 4),
                                random.nextInt(12) == 0,
                                budgets,
                                cards.stream().map(String::valueOf).collect(Collectors.toSet())),
                        memory));
            }
        }
        return new SmallNode(name, used.length, pods);
    }
}
