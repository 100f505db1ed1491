package io.gpuberth.model.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScoresTest {
    @Test
    void theBestStandFarAboveTheRest() {
        double[] costs = {0.5, -1, Double.POSITIVE_INFINITY, 0.1, -1, 0.7, 0.9};

        assertThat(Scores.of(costs))
                .containsExactly(
                        new Scores.Score(1, 10),
                        new Scores.Score(4, 10),
                        new Scores.Score(3, 3),
                        new Scores.Score(0, 2),
                        new Scores.Score(5, 1),
                        new Scores.Score(6, 1));
    }

    @Test
    void aLargeClusterGetsAShortReplyThatStartsWithTheCheapest() {
        double[] costs = IntStream.range(0, 1000).mapToDouble(node -> -node).toArray();

        assertThat(Scores.of(costs)).hasSize(32).first().isEqualTo(new Scores.Score(999, 10));
    }

    @Test
    void everyNodeThatStrandsAboutTheLeastScoresAlike() {
        double[] costs = {1, 0.01, Double.POSITIVE_INFINITY, 0, 0.1, 0.7};

        assertThat(Scores.ofStranded(costs))
                .containsExactly(
                        new Scores.Score(1, 10),
                        new Scores.Score(3, 10),
                        new Scores.Score(4, 3),
                        new Scores.Score(5, 1));
    }

    @Test
    void allOfManyHarmlessNodesAreLeftToTheScheduler() {
        double[] costs = IntStream.range(0, 1000).mapToDouble(node -> node % 2).toArray();

        assertThat(Scores.ofStranded(costs))
                .hasSize(500)
                .allMatch(score -> score.score() == 10 && score.node() % 2 == 0);
    }

    @Test
    void nothingIsScoredWhereNextToNothingIsAtStake() {
        assertThat(List.of(new double[0], new double[] {Double.POSITIVE_INFINITY}, new double[] {0.5, 0.5005}))
                .allSatisfy(costs -> assertThat(Scores.ofStranded(costs)).isEmpty());
    }
}
