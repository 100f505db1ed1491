package io.gpuberth.kube;

import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A loop on a real thread and the real clocks. */
public final class ThreadLoop implements EventLoop, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadLoop.class);

    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1, new NamedThreadFactory("berth-loop"), new ThreadPoolExecutor.DiscardPolicy());

    private final CountDownLatch failure = new CountDownLatch(1);

    private volatile @Nullable Thread running;

    public ThreadLoop() {
        thread.setRemoveOnCancelPolicy(true);
    }

    @Override
    public void execute(Runnable task) {
        thread.execute(logged(task));
    }

    @Override
    public Runnable schedule(Duration delay, Runnable task) {
        Future<?> scheduled = thread.schedule(logged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public long nanos() {
        return System.nanoTime();
    }

    @Override
    public Instant now() {
        return Instant.now();
    }

    @Override
    public void assertOnLoop() {
        if (!Thread.currentThread().equals(running)) {
            throw new IllegalStateException(
                    "code for the event loop ran on " + Thread.currentThread().getName());
        }
    }

    @Override
    public void await(CountDownLatch done) {
        try {
            if (!done.await(2, TimeUnit.SECONDS)) {
                LOG.warn("The event loop is over 2 s behind");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public <T> CompletableFuture<T> offload(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work);
    }

    @Override
    public boolean hasFailed() {
        return failure.getCount() == 0;
    }

    public boolean failsWithin(Duration time) throws InterruptedException {
        return failure.await(TimeUnit.NANOSECONDS.convert(time), TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private Runnable logged(Runnable task) {
        return () -> {
            try {
                running = Thread.currentThread();
                task.run();
            } catch (RuntimeException | Error e) {
                failure.countDown();
                LOG.error("Internal fault", e);
            }
        };
    }
}
