package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.EventLoop;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** When victims are next looked for, for one pod or group. On the loop only. */
final class SearchPace {
    static final Duration FIRST_PAUSE = Duration.ofSeconds(2);

    private static final Duration AFTER_QUICK_SEARCH = Duration.ofSeconds(4);
    private static final Duration AFTER_SLOW_SEARCH = Duration.ofSeconds(30);
    /** Between those two, a pause is this many times as long as the search was. */
    private static final int REST_PER_WORK = 200;

    private final EventLoop loop;
    private long dueAt;
    private Duration pause = FIRST_PAUSE;

    SearchPace(EventLoop loop, Duration firstIn) {
        this.loop = loop;
        this.dueAt = loop.nanos() + firstIn.toNanos();
    }

    boolean isDue() {
        return loop.nanos() - dueAt >= 0;
    }

    void postpone(Duration delay) {
        dueAt = loop.nanos() + delay.toNanos();
    }

    void restAfterSearch(long began) {
        Duration byWork = loop.since(began).multipliedBy(REST_PER_WORK);
        rest(Collections.min(List.of(AFTER_SLOW_SEARCH, Collections.max(List.of(AFTER_QUICK_SEARCH, byWork)))));
    }

    /** Each pause is twice the last. */
    void rest(Duration longest) {
        pause = Collections.min(List.of(pause, longest));
        postpone(pause);
        pause = pause.multipliedBy(2);
    }
}
