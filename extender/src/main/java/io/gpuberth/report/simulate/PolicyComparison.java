package io.gpuberth.report.simulate;

import io.gpuberth.model.replay.Contender;
import io.gpuberth.model.replay.Replay;
import io.gpuberth.model.replay.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.function.DoubleConsumer;

/**
 * A replay of every policy with every seed, and again with more nodes if any are added.
 *
 * @param replays first the one on the nodes as given
 */
public record PolicyComparison(List<Replay> replays, List<Contender> contenders, List<Long> seeds) {
    private static final long REPORT_MILLIS = 500;

    public record PolicyResult(Summary summary, int addedNodes) {
        public String label() {
            return summary.contender().label()
                    + (addedNodes == 0 ? "" : " +" + addedNodes + (addedNodes == 1 ? " node" : " nodes"));
        }
    }

    public Replay base() {
        return replays.get(0);
    }

    /** Uses every core. Meanwhile it tells {@code progress}, on the calling thread, what share is done. */
    public List<PolicyResult> run(DoubleConsumer progress) throws InterruptedException {
        double runs = (double) replays.size() * contenders.size() * seeds.size();
        DoubleAdder done = new DoubleAdder();
        ExecutorService workers =
                Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        try {
            List<PolicyResult> results = new ArrayList<>();
            for (Contender contender : contenders) {
                for (Replay replay : replays) {
                    List<Future<Replay.Run>> started = seeds.stream()
                            .map(seed -> workers.submit(() -> replay.run(contender, seed, done::add)))
                            .toList();
                    List<Replay.Run> finished = new ArrayList<>();
                    for (Future<Replay.Run> run : started) {
                        finished.add(await(run, () -> progress.accept(done.sum() / runs)));
                    }
                    Summary summary = Summary.of(contender, replay.capacity(), finished);
                    results.add(new PolicyResult(
                            summary, replay.nodes().size() - base().nodes().size()));
                }
            }
            return results;
        } finally {
            workers.shutdownNow();
        }
    }

    private static Replay.Run await(Future<Replay.Run> run, Runnable meanwhile) throws InterruptedException {
        meanwhile.run();
        while (true) {
            try {
                return run.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException stillRunning) {
                meanwhile.run();
            } catch (ExecutionException e) {
                throw new IllegalStateException("a replay failed", e);
            }
        }
    }
}
