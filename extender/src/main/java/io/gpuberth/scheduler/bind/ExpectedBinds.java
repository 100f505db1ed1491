package io.gpuberth.scheduler.bind;

import io.gpuberth.device.PodInfo;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler starts on the next pod before this pod's bind has arrived. A filter that ran then would offer the same
 * room twice, and a packing policy would send a whole burst there. So it waits a moment. Safe on any thread.
 */
public final class ExpectedBinds {
    /** While binds do follow their cycles at once. On a busy machine that can still take this long. */
    private static final Duration PATIENT_WAIT = Duration.ofMillis(250);

    /** Once one has not come, as for a gang or under another replica, since each wait holds up the scheduler. */
    private static final Duration BRIEF_WAIT = Duration.ofMillis(50);

    private record ExpectedBind(String uid, boolean prompt, CountDownLatch arrival) {}

    private final AtomicReference<@Nullable ExpectedBind> expected = new AtomicReference<>();

    private volatile boolean lastCame = true;

    /** The scheduler has all it needs to choose a node for this pod. One with volume claims may reach bind late. */
    public void expect(PodInfo pod) {
        expected.set(new ExpectedBind(pod.uid(), !pod.facts().spec().entangled(), new CountDownLatch(1)));
    }

    /** Waits, once and briefly, for the bind of the last pod other than this one. */
    public void awaitOthers(String uid) {
        ExpectedBind last = expected.get();
        if (last == null) {
            return;
        }
        try {
            if (!last.uid().equals(uid)) {
                Duration wait = lastCame && last.prompt() ? PATIENT_WAIT : BRIEF_WAIT;
                lastCame = last.arrival().await(wait.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        expected.compareAndSet(last, null);
    }

    void arrived(String uid) {
        ExpectedBind last = expected.get();
        if (last != null && last.uid().equals(uid)) {
            last.arrival().countDown();
        }
    }
}
