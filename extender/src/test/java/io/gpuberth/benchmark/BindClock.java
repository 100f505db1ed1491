package io.gpuberth.benchmark;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;

/** Times a queue of pods from its first bind to its last, which leaves out the scheduler's start. */
final class BindClock {
    /** Well above the scheduler's longest back-off of 10 s, and below the 5 minutes after which it retries any pod. */
    static final Duration LONGEST_STALL = Duration.ofSeconds(90);

    private final Set<String> unbound;
    private final int pods;
    private final LongSupplier nanoTime;
    private long firstBind;
    private long lastProgress;

    BindClock(Collection<String> queue, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        unbound = new TreeSet<>(queue);
        pods = unbound.size();
        lastProgress = nanoTime.getAsLong();
    }

    synchronized void bound(String pod) {
        if (unbound.remove(pod)) {
            lastProgress = nanoTime.getAsLong();
            if (unbound.size() == pods - 1) {
                firstBind = lastProgress;
            }
        }
    }

    /** Fails if the binds stall, or if {@code check} throws. */
    void awaitAll(Runnable check) {
        await().forever().until(() -> {
            check.run();
            return allBound();
        });
    }

    synchronized double podsPerSecond() {
        return (pods - 1) * 1e9 / (lastProgress - firstBind);
    }

    private synchronized boolean allBound() {
        if (!unbound.isEmpty() && nanoTime.getAsLong() - lastProgress > LONGEST_STALL.toNanos()) {
            throw new IllegalStateException(unbound.size() + " of " + pods + " pods stay unbound, such as "
                    + unbound.iterator().next() + ". The scheduler's log is in target/it-logs.");
        }
        return unbound.isEmpty();
    }
}
