package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Small writes that can wait: each is done once at a time, a few at once, and again until it is no longer needed. */
public final class WorkQueue {
    /** Looks at the current view, and starts a request if there is still something to do. */
    interface Job {
        Optional<CompletableFuture<?>> start();
    }

    private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
    /** Leaves most of the client's connections to binds. */
    private static final int AT_ONCE = 8;

    private static final Duration LOOK_AGAIN = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    private record DueJob(Object key, Job job, Duration pause) {}

    private final EventLoop loop;
    private final ClusterCache cache;
    private final Set<Object> open = new HashSet<>();
    private final Deque<DueJob> due = new ArrayDeque<>();
    private int running;

    public WorkQueue(EventLoop loop, ClusterCache cache) {
        this.loop = loop;
        this.cache = cache;
    }

    /** Does nothing while a job with an equal key is open. */
    void add(Object key, Duration delay, Job job) {
        if (open.add(key)) {
            later(new DueJob(key, job, LOOK_AGAIN), delay);
        }
    }

    private void later(DueJob item, Duration delay) {
        loop.schedule(delay, () -> {
            due.add(item);
            startDue();
        });
    }

    private void startDue() {
        while (running < AT_ONCE && !due.isEmpty()) {
            DueJob item = due.remove();
            if (cache.settled()) {
                item.job().start().ifPresentOrElse(request -> follow(item, request), () -> open.remove(item.key()));
            } else {
                later(item, LOOK_AGAIN);
            }
        }
    }

    private void follow(DueJob item, CompletableFuture<?> request) {
        running++;
        loop.after(request, done -> ended(item, LOOK_AGAIN), failure -> {
            boolean overtaken = failure.isConflict() || failure.isNotFound();
            if (!overtaken && item.pause().equals(LOOK_AGAIN)) {
                LOG.warn("Background write failed, and will be tried again: {}", failure.getMessage());
            }
            ended(
                    item,
                    overtaken
                            ? LOOK_AGAIN
                            : Collections.min(List.of(item.pause().multipliedBy(2), LONGEST_PAUSE)));
        });
    }

    private void ended(DueJob item, Duration pause) {
        running--;
        later(new DueJob(item.key(), item.job(), pause), pause);
        startDue();
    }
}
