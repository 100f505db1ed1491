package io.gpuberth.kube;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Queue;

/** Runs on the caller's thread, so that a failure reaches the caller. Time stands still, so no delay ever ends. */
public final class InlineLoop implements EventLoop {
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private final Instant now;

    public InlineLoop(Instant now) {
        this.now = now;
    }

    /** Runs the tasks so far, and those that they add. */
    public void drain() {
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            task.run();
        }
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public Runnable schedule(Duration delay, Runnable task) {
        return () -> {};
    }

    @Override
    public long nanos() {
        return 0;
    }

    @Override
    public Instant now() {
        return now;
    }
}
