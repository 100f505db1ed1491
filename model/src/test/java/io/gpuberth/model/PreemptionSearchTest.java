package io.gpuberth.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.Preemption.Candidate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Compares the search for victims, on seeded nodes, with slow and plain ways to find them. */
class PreemptionSearchTest {
    private static final Map<String, Integer> ALLOWED = Map.of("b0", 0, "b1", 1, "b2", 2);

    @Test
    void upToTwelveCandidatesNoSetDoesLessHarm() {
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            Case node = new Case(random, 1 + random.nextInt(12));
            node.assertLeastOf(IntStream.range(0, 1 << node.pods.size())
                    .mapToObj(bits -> BitSet.valueOf(new long[] {bits}))
                    .filter(set -> node.required.stream().allMatch(set::get)));
        }
    }

    @Test
    void withMoreItMatchesSparingOnePodAtATimeForEveryDevice() {
        Random random = new Random(2);
        for (int i = 0; i < 500; i++) {
            Case node = new Case(random, 14 + random.nextInt(26));
            node.assertLeastOf(IntStream.rangeClosed(0, node.cards).mapToObj(card -> node.spareOneByOne("" + card)));
        }
    }

    @Test
    void oneOfManyPartitionsIsFoundWithFewTests() {
        List<Candidate> pods = IntStream.range(0, 64)
                .mapToObj(i -> new Candidate("p" + i, 0, false, Set.of(), Set.of("d" + i)))
                .toList();
        AtomicInteger tests = new AtomicInteger();
        Predicate<Set<Candidate>> anyGone = gone -> tests.incrementAndGet() > 0 && !gone.isEmpty();

        assertThat(Preemption.choose(pods, Set.of(), Map.of(), anyGone)
                        .orElseThrow()
                        .victims())
                .hasSize(1);
        assertThat(tests.get()).isLessThan(20);
    }

    /** The new pod needs some memory on each of some cards, and some CPU. */
    private static final class Case {
        final List<Candidate> pods = new ArrayList<>();
        final BitSet required = new BitSet();
        final int cards;
        private final int[] memory;
        private final int[] cpu;
        private final int cardsWanted;
        private final int memoryWanted;
        private final int cpuWanted;

        Case(Random random, int size) {
            cards = 1 + random.nextInt(size);
            memory = random.ints(size, 1, 9).toArray();
            cpu = random.ints(size, 0, 4).toArray();
            cardsWanted = 1 + random.nextInt(Math.min(3, cards));
            memoryWanted = 1 + random.nextInt(12);
            cpuWanted = random.nextInt(2) * random.nextInt(10);
            for (int i = 0; i < size; i++) {
                Set<String> budgets = some(random, "b", random.nextInt(3), 6);
                Set<String> devices = some(random, "", Math.abs(random.nextInt(5) - 1) % 3, cards);
                pods.add(new Candidate("p" + i, random.nextInt(4), random.nextInt(12) == 0, budgets, devices));
            }
            required.set(random.nextInt(size), random.nextInt(4) == 0);
        }

        private static Set<String> some(Random random, String prefix, int count, int among) {
            return Set.copyOf(
                    random.ints(count, 0, among).mapToObj(i -> prefix + i).toList());
        }

        boolean fitsWithout(BitSet gone) {
            int[] freed = new int[cards];
            gone.stream()
                    .forEach(pod ->
                            pods.get(pod).devices().forEach(card -> freed[Integer.parseInt(card)] += memory[pod]));
            return IntStream.of(freed).filter(each -> each >= memoryWanted).count() >= cardsWanted
                    && gone.stream().map(pod -> cpu[pod]).sum() >= cpuWanted;
        }

        BitSet spareOneByOne(String lastCard) {
            BitSet gone = new BitSet();
            gone.set(0, pods.size());
            Comparator<Candidate> order = Comparator.comparing(
                            (Candidate pod) -> pod.devices().contains(lastCard))
                    .thenComparing(Candidate::leaving)
                    .thenComparing(pod -> harm(List.of(pod))[0] == 0)
                    .thenComparing(Preemption.MOST_IMPORTANT_FIRST);
            for (Candidate pod : pods.stream().sorted(order).toList()) {
                int at = pods.indexOf(pod);
                gone.clear(at);
                gone.set(at, required.get(at) || !fitsWithout(gone));
            }
            return gone;
        }

        void assertLeastOf(Stream<BitSet> sets) {
            long[] least = sets.filter(this::fitsWithout)
                    .map(set -> harm(set.stream().mapToObj(pods::get).toList()))
                    .min(Arrays::compare)
                    .orElse(new long[0]);
            long[] chosen = Preemption.chooseByPosition(pods, required, ALLOWED, this::fitsWithout)
                    .map(eviction -> {
                        BitSet gone = new BitSet();
                        eviction.victims().forEach(victim -> gone.set(pods.indexOf(victim)));
                        assertThat(fitsWithout(gone) && required.stream().allMatch(gone::get))
                                .isTrue();
                        assertThat(harm(eviction.victims())[0]).isEqualTo(eviction.budgetViolations());
                        return harm(eviction.victims());
                    })
                    .orElse(new long[0]);
            assertThat(chosen).as("%s", pods).isEqualTo(least);
        }

        private static long[] harm(List<Candidate> victims) {
            Map<String, Integer> left = new HashMap<>(ALLOWED);
            long[] harm = {0, Long.MIN_VALUE, 0, victims.size()};
            for (Candidate pod :
                    victims.stream().sorted(Preemption.MOST_IMPORTANT_FIRST).toList()) {
                if (!pod.leaving()) {
                    pod.budgets().forEach(budget -> left.merge(budget, -1, Integer::sum));
                    harm[0] += pod.budgets().stream().anyMatch(budget -> left.getOrDefault(budget, 0) < 0) ? 1 : 0;
                    harm[1] = Math.max(harm[1], pod.priority());
                    harm[2] += 1L + pod.priority() - Integer.MIN_VALUE;
                }
            }
            return harm;
        }
    }
}
