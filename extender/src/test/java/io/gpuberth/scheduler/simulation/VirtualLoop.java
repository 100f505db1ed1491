package io.gpuberth.scheduler.simulation;

import io.gpuberth.kube.EventLoop;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** One process's loop on the timeline. It can be paused, as by SIGSTOP, and killed. */
final class VirtualLoop implements EventLoop {
    static final Instant EPOCH = Instant.parse("2030-01-01T00:00:00Z");

    private final Timeline time;
    private final Deque<Runnable> ready = new ArrayDeque<>();
    private boolean awake;
    private long pausedUntil;
    private boolean dead;
    private boolean inTask;

    VirtualLoop(Timeline time) {
        this.time = time;
    }

    @Override
    public void execute(Runnable task) {
        if (!dead) {
            ready.add(task);
            if (!awake) {
                awake = true;
                time.after(0, this::work);
            }
        }
    }

    @Override
    public Runnable schedule(Duration delay, Runnable task) {
        AtomicBoolean cancelled = new AtomicBoolean();
        time.after(delay.toMillis(), () -> {
            if (!cancelled.get()) {
                execute(task);
            }
        });
        return () -> cancelled.set(true);
    }

    @Override
    public long nanos() {
        return time.now() * 1_000_000;
    }

    @Override
    public Instant now() {
        return EPOCH.plusMillis(time.now());
    }

    @Override
    public void assertOnLoop() {
        if (!inTask) {
            throw new AssertionError("code for the event loop ran outside it");
        }
    }

    /** Lets a check read what only the loop may. */
    <T> T read(Supplier<T> reader) {
        inTask = true;
        try {
            return reader.get();
        } finally {
            inTask = false;
        }
    }

    void pause(long millis) {
        pausedUntil = Math.max(pausedUntil, time.now() + millis);
    }

    void kill() {
        dead = true;
        ready.clear();
    }

    boolean isDead() {
        return dead;
    }

    boolean isRunning() {
        return !dead && pausedUntil <= time.now();
    }

    private void work() {
        while (isRunning() && !ready.isEmpty()) {
            inTask = true;
            ready.remove().run();
            inTask = false;
        }
        awake = !ready.isEmpty();
        if (awake) {
            time.after(pausedUntil - time.now(), this::work);
        }
    }
}
