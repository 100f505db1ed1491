package io.gpuberth.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JointPlacementTest {
    /** Pods are sizes, and nodes are positions in an array of free room. */
    private static final class Bins implements JointPlacement.JointTrial<Integer, Integer> {
        final int[] free;
        final Deque<int[]> placed = new ArrayDeque<>();
        int steps;

        Bins(int[] free) {
            this.free = free.clone();
        }

        @Override
        public boolean add(Integer size, Integer bin) {
            steps++;
            if (free[bin] < size) {
                return false;
            }
            free[bin] -= size;
            placed.push(new int[] {size, bin});
            return true;
        }

        @Override
        public void removeLast() {
            int[] last = placed.pop();
            free[last[1]] += last[0];
        }
    }

    @Test
    void agreesWithBruteForceAndPlacesAllOrNone() {
        Random random = new Random(1);
        int fitting = 0;
        for (int round = 0; round < 1_000; round++) {
            int[] free = random.ints(random.nextInt(2, 5), 2, 9).toArray();
            List<Integer> sizes =
                    random.ints(random.nextInt(2, 7), 1, 6).boxed().toList();
            Bins bins = new Bins(free);

            boolean fits = JointPlacement.place(classes(sizes, free.length), bins);

            assertThat(fits)
                    .as("%s into %s", sizes, Arrays.toString(free))
                    .isEqualTo(bruteForce(sizes, new Bins(free)));
            assertThat(bins.placed).hasSize(fits ? sizes.size() : 0);
            fitting += fits ? 1 : 0;
        }
        assertThat(fitting).isBetween(200, 800);
    }

    @Test
    void equalPodsAreSettledInOnePassOverTheNodes() {
        Bins bins = new Bins(IntStream.generate(() -> 1).limit(999).toArray());

        assertThat(JointPlacement.place(classes(Collections.nCopies(1_000, 1), 999), bins))
                .isFalse();
        assertThat(bins.steps).isLessThan(2_000);
    }

    private static List<JointPlacement.PodClass<Integer, Integer>> classes(List<Integer> sizes, int bins) {
        List<Integer> all = IntStream.range(0, bins).boxed().toList();
        return sizes.stream()
                .distinct()
                .map(size -> new JointPlacement.PodClass<>(
                        sizes.stream().filter(size::equals).toList(), all, JointPlacement.Dependence.NONE, size))
                .toList();
    }

    private static boolean bruteForce(List<Integer> sizes, Bins bins) {
        for (int bin = 0; !sizes.isEmpty() && bin < bins.free.length; bin++) {
            if (bins.add(sizes.get(0), bin)) {
                if (bruteForce(sizes.subList(1, sizes.size()), bins)) {
                    return true;
                }
                bins.removeLast();
            }
        }
        return sizes.isEmpty();
    }
}
