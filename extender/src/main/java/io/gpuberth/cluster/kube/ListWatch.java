package io.gpuberth.cluster.kube;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Source;
import io.gpuberth.cluster.Watcher;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one watcher fed: list, watch, resume, and list again when the version has expired.
 *
 * <p>An informer will not do. Bind must know the version up to which it has seen everything, and an informer neither
 * reports bookmarks nor marks where a new list begins.
 */
final class ListWatch implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(ListWatch.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(200);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(3);
    private static final Duration ABSENT_PAUSE = Duration.ofSeconds(10);

    private final KubeApi api;
    private final Source source;
    private final Watcher watcher;
    private final AtomicBoolean mustList = new AtomicBoolean(true);
    private volatile @Nullable WatchStream stream;
    private long version;
    private int lastFault = -1;

    ListWatch(KubeApi api, Source source, Watcher watcher) {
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
        Duration pause = FIRST_PAUSE;
        try {
            while (true) {
                try {
                    listAndWatch();
                    pause = FIRST_PAUSE;
                } catch (RuntimeException e) {
                    if (Thread.currentThread().isInterrupted()) {
                        return;
                    }
                    ApiException fault = ApiException.of(e);
                    boolean absent = source.optional() && (fault.isNotFound() || fault.status() == 403);
                    recover(fault, absent);
                    Thread.sleep((absent ? ABSENT_PAUSE : pause).toMillis());
                    pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
                }
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void listAndWatch() throws InterruptedException {
        if (mustList.getAndSet(false)) {
            list();
        }
        WatchStream opened = new WatchStream(watcher, version);
        stream = opened;
        try {
            if (!mustList.get()) {
                opened.follow(api, source);
            }
        } finally {
            version = opened.reached();
        }
        if (lastFault != -1) {
            LOG.info("Watching {} again", source.label());
            lastFault = -1;
        }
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
}
