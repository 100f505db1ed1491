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
    private static final Duration WATCH = Duration.ofSeconds(10);
    /** After a failure, so that a quiet cluster soon shows that it is back. */
    private static final Duration TRIAL_WATCH = Duration.ofSeconds(2);

    private static final Duration ABSENT_PAUSE = Duration.ofSeconds(10);

    private final KubeApi api;
    private final WatchSource source;
    private final Watcher watcher;
    private final AtomicBoolean mustList = new AtomicBoolean(true);
    private volatile @Nullable WatchStream stream;
    private long version;
    private int lastFault = -1;
    /** Since the last watch that ran its course. */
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
        try {
            while (true) {
                try {
                    listAndWatch();
                } catch (RuntimeException e) {
                    if (Thread.currentThread().isInterrupted()) {
                        return;
                    }
                    ApiException fault = ApiException.of(e);
                    boolean absent = source.optional() && (fault.isNotFound() || fault.status() == 403);
                    recover(fault, absent);
                    Thread.sleep((absent ? ABSENT_PAUSE : pause(fault)).toMillis());
                }
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void listAndWatch() throws InterruptedException {
        if (mustList.get() && failures > 0 && !watchedSinceList) {
            // A list is costly, and passes for a sign of life. So there is no second one until a watch works.
            new WatchStream(new Unheard(), Pages.version(api, source)).follow(api, source, TRIAL_WATCH);
            watchedSinceList = true;
        }
        if (mustList.getAndSet(false)) {
            list();
            watchedSinceList = false;
        }
        WatchStream opened = new WatchStream(watcher, version);
        stream = opened;
        try {
            if (!mustList.get() && opened.follow(api, source, failures > 0 ? TRIAL_WATCH : WATCH)) {
                watchedSinceList = true;
                failures = 0;
                if (lastFault != -1) {
                    LOG.info("Watching {} again", source.label());
                    lastFault = -1;
                }
            }
        } finally {
            version = opened.reached();
        }
    }

    /**
     * One broken connection is mended at once. Then comes the schedule of client-go's reflector, 0.8 s doubling with up
     * to as much again at random. It stops at 4 s and not at 30, because nothing is bound meanwhile.
     */
    private Duration pause(ApiException fault) {
        long least = ++failures == 1 ? 100 : Math.min(800L << Math.min(failures - 2, 3), 4_000);
        long asked = fault.retryAfter().orElse(Duration.ZERO).toMillis();
        return Duration.ofMillis(
                Math.max(asked, least + ThreadLocalRandom.current().nextLong(least)));
    }

    private void list() throws InterruptedException {
        // Only once the server answers, so that a kind that is absent does not hold up binds at each try.
        AtomicBoolean begun = new AtomicBoolean();
        Runnable begin = () -> {
            if (!begun.getAndSet(true)) {
                watcher.listing();
            }
        };
        try {
            version = Pages.each(api, source, KubeApi.JSON, object -> {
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

    private void recover(ApiException fault, boolean absent) {
        // 410: the version has expired. 504: it is ahead of the server's, as after etcd was restored.
        if (absent || fault.status() == 410 || fault.status() == 504) {
            mustList.set(true);
        }
        if (absent) {
            watcher.listing();
            watcher.listed(0);
        }
        if (fault.status() != lastFault && !(absent && fault.isNotFound())) {
            LOG.warn("Cannot watch {}: {}", source.label(), fault.getMessage());
            lastFault = fault.status();
        }
    }

    private static final class Unheard implements Watcher {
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
