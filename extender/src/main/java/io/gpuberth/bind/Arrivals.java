package io.gpuberth.bind;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler starts on the next pod before this pod's bind has arrived. A filter that ran then would offer the same
 * room twice, and a packing policy would send a whole burst there. So it waits a moment. Safe on any thread.
 */
public final class Arrivals {
    private static final Duration LONGEST_WAIT = Duration.ofMillis(50);

    private record Expected(String uid, CountDownLatch arrival) {}

    private final AtomicReference<@Nullable Expected> expected = new AtomicReference<>();

    /** The scheduler has all it needs to choose a node for this pod. */
    public void expect(String uid) {
        expected.set(new Expected(uid, new CountDownLatch(1)));
    }

    /** Waits, once and briefly, for the bind of the last pod other than this one. */
    public void awaitOthers(String uid) {
        Expected last = expected.get();
        if (last == null) {
            return;
        }
        try {
            if (!last.uid().equals(uid)) {
                last.arrival().await(LONGEST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        expected.compareAndSet(last, null);
    }

    void arrived(String uid) {
        Expected last = expected.get();
        if (last != null && last.uid().equals(uid)) {
            last.arrival().countDown();
        }
    }
}
