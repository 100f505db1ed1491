package io.gpuberth.model.room;

import static io.gpuberth.model.room.SmallCluster.cluster;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.Grant;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MovePlannerTest {
    private static final int SEEDS = 400;

    @Test
    void theMovesAreSpentWhereTheyFreeTheMost() {
        // The best gain for a move is on "one", but taking it leaves too few moves for "two".
        SmallCluster cluster = cluster()
                .node("one", 3)
                .pod("a", 4, 0)
                .node("two", 5)
                .pod("b", 4, 0)
                .pod("c", 4, 1)
                .node("stays", 1)
                .fixed(4, 0);

        assertThat(steps(cluster.planner().emptyNodes(2))).containsExactly("b>stays", "c>stays");
    }

    @Test
    void aPodTakesASmallerIdleNodeButNotAnEqualOne() {
        SmallCluster cluster = cluster().node("large", 4).pod("a", 16, 0).node("equal", 4);
        assertThat(cluster.planner().emptyNodes(9)).isEmpty();

        assertThat(steps(cluster.node("small", 1).planner().emptyNodes(9))).containsExactly("a>small");
    }

    @Test
    void aNodeIsEmptiedByFirstMakingRoomForItsPod() {
        SmallCluster cluster = cluster()
                .node("large", 8)
                .pod("whole", 16, 0)
                .node("two", 2)
                .fixed(16, 0)
                .pod("small", 4, 1)
                .node("one", 1)
                .fixed(8, 0);

        assertThat(steps(cluster.planner().emptyNodes(2))).containsExactly("small>one", "whole>two");
        assertThat(cluster.planner().emptyNodes(1)).isEmpty();
    }

    @Test
    void aSmallNodeDoesNotPinALargeOneThatCouldBeEmptied() {
        SmallCluster cluster = cluster()
                .node("small", 3)
                .pod("a", 16, 0)
                .node("large", 4)
                .pod("b", 8, 0)
                .pod("c", 8, 1);

        assertThat(steps(cluster.planner().emptyNodes(9))).containsExactly("b>small", "c>small");
    }

    @Test
    void onePodMakesRoomForAnotherThatMustMove() {
        SmallCluster cluster = cluster()
                .node("wanted", 1)
                .pod("ten", 10, 0)
                .node("middle", 1)
                .fixed(4, 0)
                .pod("four", 4, 0)
                .node("last", 1)
                .fixed(12, 0);

        MovePlanner.Opening opening = cluster.planner().makeRoomFor(cluster.waiting(1, 16), 9);

        assertThat(opening.node()).isEqualTo("wanted");
        assertThat(steps(opening.moves())).containsExactly("four>last", "ten>middle");
    }

    @Test
    void amongManyPodsTheEmptiestCardsAreFreed() {
        SmallCluster cluster = cluster().node("full", 8);
        for (int card = 0; card < 8; card++) {
            for (int i = 0; i < (card % 2 == 0 ? 3 : 1); i++) {
                cluster.pod("p" + card + i, 2, card);
            }
        }
        cluster.node("other", 3);

        assertThat(steps(cluster.planner()
                        .makeRoomFor(cluster.waiting(4, 16), 99)
                        .moves()))
                .containsExactlyInAnyOrder("p10>other", "p30>other", "p50>other", "p70>other");
    }

    @Test
    void aClosedCardsPodsTakeTheNodesOtherCardsFirst() {
        SmallCluster cluster = cluster()
                .node("bad", 2)
                .pod("a", 8, 0)
                .pod("b", 4, 0)
                .fixed(8, 1)
                .node("other", 1)
                .fixed(2, 0);

        List<PlannedMove> moves = cluster.planner().moveOff("bad", Set.of("0"), Set.of("a", "b"), 9);

        assertThat(steps(moves)).containsExactly("a>bad", "b>other");
        assertThat(moves.get(0).devices().grants()).map(Grant::device).containsExactly("1");
    }

    @Test
    void everyPlanToEmptyNodesCanBeCarriedOutAndGains() {
        int gained = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random dice = new Random(seed * 7919L);
            SmallCluster cluster = SmallCluster.random(dice, 2 + dice.nextInt(12), 4, 6);
            int maxMoves = dice.nextBoolean() ? dice.nextInt(8) : Integer.MAX_VALUE;
            List<PlannedMove> moves = cluster.planner().emptyNodes(maxMoves);
            int before = cluster.idleCards();

            cluster.carryOut(moves);

            assertThat(moves)
                    .as("seed %d", seed)
                    .hasSizeLessThanOrEqualTo(maxMoves)
                    .noneMatch(move -> move.from().equals(move.to()));
            assertThat(cluster.idleCards() > before).as("seed %d", seed).isEqualTo(!moves.isEmpty());
            gained += moves.isEmpty() ? 0 : 1;
        }
        assertThat(gained).isGreaterThan(SEEDS / 4);
    }

    @Test
    void everyPlanToLeaveACardCanBeCarriedOut() {
        int moved = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            SmallCluster cluster = SmallCluster.random(new Random(seed * 7919L), 3, 3, 6);
            Set<String> pods = cluster.podsOn("n0", 0);
            List<PlannedMove> moves = cluster.planner().moveOff("n0", Set.of("0"), pods, 2);

            cluster.carryOut(moves);

            assertThat(moves)
                    .as("seed %d", seed)
                    .hasSizeLessThanOrEqualTo(2)
                    .allMatch(move -> pods.contains(move.pod()));
            assertThat(cluster.podsOn("n0", 0)).as("seed %d", seed).hasSize(pods.size() - moves.size());
            moved += moves.size();
        }
        assertThat(moved).isGreaterThan(SEEDS / 4);
    }

    @Test
    void aWaitingPodGetsInWithAsFewMovesAsBruteForceNeeds() {
        Set<Integer> lengths = new HashSet<>();
        for (int seed = 0; seed < 2 * SEEDS; seed++) {
            Random dice = new Random(seed * 7919L);
            SmallCluster cluster = SmallCluster.random(dice, 3, 2, 5);
            DevicePod waiting = cluster.waiting(1 + dice.nextInt(2), 12 + dice.nextInt(5));
            int fewest = IntStream.rangeClosed(0, 4)
                    .filter(moves -> cluster.canLetIn(waiting, moves))
                    .findFirst()
                    .orElse(-1);

            MovePlanner.Opening opening = cluster.planner().makeRoomFor(waiting, 4);

            assertThat(opening.node().isEmpty() ? -1 : opening.moves().size())
                    .as("seed %d", seed)
                    .isEqualTo(fewest);
            cluster.carryOut(opening.moves());
            assertThat(fewest < 0 || cluster.fits(waiting, opening.node()))
                    .as("seed %d", seed)
                    .isTrue();
            lengths.add(fewest);
        }
        assertThat(lengths).contains(-1, 0, 1, 2, 3);
    }

    private static List<String> steps(List<PlannedMove> moves) {
        return moves.stream().map(move -> move.pod() + ">" + move.to()).toList();
    }
}
