package io.gpuberth.kube.live;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Keeps one watcher fed: list, watch, resume, and list again when the version has expired.
 *
 * <p>An informer will not do. Bind must know the version up to which it has seen everything, and an informer neither
 * reports bookmarks nor marks where a new list begins.
 */
final class ListWatch implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ListWatch.class);
    /** The server ends each watch after this long, so a quiet cluster can be told from a dead connection. */
    private static final Duration WATCH_TIMEOUT = Duration.ofSeconds(10);
    /** After a failure, so that a quiet cluster soon shows that it is back. */
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);

    private static final Duration ABSENT_RETRY = Duration.ofSeconds(10);

    private final KubeApi api;
    private final WatchSource source;
    private final Watcher watcher;
    private final AtomicBoolean mustList = new AtomicBoolean(true);
    private volatile @Nullable WatchStream stream;
    private long version;
    private int lastLoggedStatus = -1;
    /** Since the last watch that lasted until its timeout. */
    private int failures;

    private boolean watchedSinceList = true;

    ListWatch(KubeApi api, WatchSource source, Watcher watcher) {
        this.api = api;
        this.source = source;
        this.watcher = watcher;
    }

    void listAgain() {
        mustList.set(true);
        WatchStream open = stream;
        if (open != null) {
            open.end();
        }
    }

    @Override
    public void run() {
        while (!Thread.currentThread().isInterrupted()) {
            try {
                listAndWatch();
            } catch (RuntimeException e) {
                if (!Thread.currentThread().isInterrupted()) {
                    recover(ApiException.of(e));
                }
            }
        }
    }

    private void listAndWatch() {
        if (mustList.get() && failures > 0 && !watchedSinceList) {
            // A list is costly, and makes the cache look fresh. So there is no second one until a watch works.
            new WatchStream(new IgnoringWatcher(), PagedList.version(api, source)).follow(api, source, PROBE_TIMEOUT);
            watchedSinceList = true;
        }
        if (mustList.getAndSet(false)) {
            list();
            watchedSinceList = false;
        }
        WatchStream opened = new WatchStream(watcher, version);
        stream = opened;
        try {
            if (!mustList.get() && opened.follow(api, source, failures > 0 ? PROBE_TIMEOUT : WATCH_TIMEOUT)) {
                watchedSinceList = true;
                failures = 0;
                if (lastLoggedStatus != -1) {
                    LOG.info("Watching {} again", source.label());
                    lastLoggedStatus = -1;
                }
            }
        } finally {
            version = opened.lastVersion();
        }
    }

    /**
     * After one failure it reconnects at once. Then comes the schedule of client-go's reflector, 0.8 s doubling with up
     * to as much again at random. It stops at 4 s and not at 30, because nothing is bound meanwhile.
     */
    private Duration backoff(ApiException failure) {
        long least = ++failures == 1 ? 100 : Math.min(800L << Math.min(failures - 2, 3), 4_000);
        long asked = failure.retryAfter().orElse(Duration.ZERO).toMillis();
        return Duration.ofMillis(
                Math.max(asked, least + ThreadLocalRandom.current().nextLong(least)));
    }

    private void list() {
        // Only once the server answers, so that a kind that is absent does not hold up binds at each try.
        AtomicBoolean begun = new AtomicBoolean();
        Runnable begin = () -> {
            if (!begun.getAndSet(true)) {
                watcher.listing();
            }
        };
        try {
            version = PagedList.forEach(api, source, KubeApi.JSON, object -> {
                begin.run();
                watcher.put(object);
            });
        } catch (RuntimeException e) {
            mustList.set(true);
            throw e;
        }
        begin.run();
        watcher.listed(version);
    }

    private void recover(ApiException failure) {
        boolean absent = source.optional() && (failure.isNotFound() || failure.status() == 403);
        // 410: the version has expired. 504: it is ahead of the server's, as after etcd was restored.
        if (absent || failure.status() == 410 || failure.status() == 504) {
            mustList.set(true);
        }
        if (absent) {
            watcher.listing();
            watcher.listed(0);
        }
        if (failure.status() != lastLoggedStatus && !(absent && failure.isNotFound())) {
            LOG.warn("Cannot watch {}: {}", source.label(), failure.getMessage());
            lastLoggedStatus = failure.status();
        }
        try {
            Thread.sleep((absent ? ABSENT_RETRY : backoff(failure)).toMillis());
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private static final class IgnoringWatcher implements Watcher {
        @Override
        public void listing() {}

        @Override
        public void listed(long version) {}

        @Override
        public void put(JsonNode object) {}

        @Override
        public void delete(JsonNode object) {}

        @Override
        public void progress(long version) {}
    }
}
