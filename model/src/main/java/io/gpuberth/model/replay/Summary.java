package io.gpuberth.model.replay;

import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The results of one policy's replays, averaged over their seeds. Percentages are of {@code capacity}.
 *
 * @param capacity in devices
 * @param curve percent allocated by whole percent arrived
 */
public record Summary(
        Contender contender,
        int capacity,
        List<Double> curve,
        DoubleSummaryStatistics percentAtEnd,
        double offered,
        double refused,
        double refusedCpuPods) {

    public static Summary of(Contender contender, int capacity, List<Replay.Run> runs) {
        int points = runs.stream().mapToInt(run -> run.curve().size()).min().orElse(0);
        double percent = 100.0 / capacity;
        return new Summary(
                contender,
                capacity,
                IntStream.range(0, points)
                        .mapToObj(
                                point -> percent * mean(runs, run -> run.curve().get(point)))
                        .toList(),
                runs.stream().mapToDouble(run -> percent * run.allocated()).summaryStatistics(),
                mean(runs, Replay.Run::offered),
                mean(runs, Replay.Run::refused),
                mean(runs, Replay.Run::refusedCpuPods));
    }

    /** Null when less than the capacity arrived. */
    public @Nullable Double percentAt100() {
        return curve.size() > 100 ? curve.get(100) : null;
    }

    public double devicesAtEnd() {
        return percentAtEnd.getAverage() * capacity / 100;
    }

    private static double mean(List<Replay.Run> runs, ToDoubleFunction<Replay.Run> figure) {
        return runs.stream().mapToDouble(figure).average().orElse(0);
    }
}
