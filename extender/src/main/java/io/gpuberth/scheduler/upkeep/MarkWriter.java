package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each node the patch that it needs, until it needs none. It has a queue of its own, because a first start writes
 * to every device node, and the jobs of the {@link WorkQueue} must not wait for that.
 */
final class MarkWriter {
    private static final Logger LOG = LoggerFactory.getLogger(MarkWriter.class);
    private static final int AT_ONCE = 4;

    /** What no pod waits for lets the hand-off that caused it finish first, since that writes the node too. */
    private static final Duration UNHURRIED = Duration.ofSeconds(2);

    private static final Duration LOOK_AGAIN = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    /** For a node whose patch is refused as it stands, as by an admission policy. */
    private static final Duration AFTER_REFUSAL = Duration.ofMinutes(5);

    private static final Duration REPEAT_WARNING = Duration.ofHours(1);

    /** @param pause how long to wait after the next write, so that a fight over a mark slows down */
    private record DueNode(String name, Duration pause) {}

    /** A right that RBAC may withhold. While it does, all the nodes that need it wait for one timer. */
    private final class PatchRight {
        private final String resource;
        private final String loss;
        private final Set<String> waiting = new LinkedHashSet<>();
        private Duration pause = Duration.ZERO;
        private boolean denied;

        PatchRight(String resource, String loss) {
            this.resource = resource;
            this.loss = loss;
        }

        void deny(ApiException failure) {
            if (denied) {
                return;
            }
            if (pause.isZero()) {
                LOG.warn("Berth may not patch {}, so {}. It will try again: {}", resource, loss, failure.getMessage());
            }
            denied = true;
            pause = doubled(pause.isZero() ? LOOK_AGAIN : pause);
            loop.schedule(pause, () -> {
                denied = false;
                List<String> names = List.copyOf(waiting);
                waiting.clear();
                names.stream().filter(open::add).forEach(name -> due.add(new DueNode(name, LOOK_AGAIN)));
                startDue();
            });
        }

        void confirm() {
            if (!denied && !pause.isZero()) {
                LOG.info("Berth may now patch {}", resource);
                pause = Duration.ZERO;
            }
        }
    }

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final Function<String, Optional<MarkPatch>> needed;
    private final PatchRight status =
            new PatchRight("nodes/status", "a share may wait 5 minutes for a node that has arrived");
    private final PatchRight metadata =
            new PatchRight("nodes", "an autoscaler may remove a node whose cards are shared");
    private final Set<String> open = new HashSet<>();
    private final Deque<DueNode> due = new ArrayDeque<>();
    private int running;
    private @Nullable Long warnedAt;

    /** @param needed the patch that the node of that name needs now */
    MarkWriter(Cluster cluster, EventLoop loop, ClusterCache cache, Function<String, Optional<MarkPatch>> needed) {
        this.cluster = cluster;
        this.loop = loop;
        this.cache = cache;
        this.needed = needed;
    }

    /** Does nothing while that node is being seen to. */
    void check(String name) {
        if (!open.contains(name)) {
            allowedPatch(name).ifPresent(patch -> {
                open.add(name);
                later(new DueNode(name, LOOK_AGAIN), patch.totalsToSet().isEmpty() ? UNHURRIED : Duration.ZERO);
            });
        }
    }

    /** Last in, first out: a node that arrives during a first start does not wait for all the others. */
    private void later(DueNode node, Duration delay) {
        loop.schedule(delay, () -> {
            due.addFirst(node);
            startDue();
        });
    }

    private void startDue() {
        while (running < AT_ONCE && !due.isEmpty()) {
            DueNode node = due.remove();
            if (cache.settled()) {
                allowedPatch(node.name()).ifPresentOrElse(patch -> send(node, patch), () -> open.remove(node.name()));
            } else {
                later(node, LOOK_AGAIN);
            }
        }
    }

    /** As much of the node's patch as the rights allow. For the rest, the node waits. */
    private Optional<MarkPatch> allowedPatch(String name) {
        return needed.apply(name)
                .map(patch -> mustWait(name, patch, status) ? patch.withoutStatus() : patch)
                .filter(patch -> !patch.isEmpty() && !mustWait(name, patch, metadata));
    }

    private boolean mustWait(String name, MarkPatch patch, PatchRight right) {
        boolean waits = right.denied && rightFor(patch).equals(right);
        if (waits) {
            right.waiting.add(name);
        }
        return waits;
    }

    private PatchRight rightFor(MarkPatch patch) {
        return patch.changesStatus() ? status : metadata;
    }

    private void send(DueNode node, MarkPatch patch) {
        running++;
        loop.after(
                patch.send(cluster),
                written -> {
                    rightFor(patch).confirm();
                    ended(new DueNode(node.name(), doubled(node.pause())), node.pause());
                },
                failure -> failed(node, patch, failure));
    }

    private void failed(DueNode node, MarkPatch patch, ApiException failure) {
        if (failure.isConflict()) {
            ended(node, LOOK_AGAIN);
        } else if (failure.status() == 403 && failure.getMessage().contains("cannot patch")) {
            // An authorizer's words. An admission webhook answers 403 too, but perhaps for this node alone.
            rightFor(patch).deny(failure);
            ended(node, Duration.ZERO);
        } else {
            if (!failure.isNotFound()) {
                warn(patch, failure);
            }
            boolean passing = failure.isRetryable() || failure.isNotFound() || failure.status() == 401;
            ended(new DueNode(node.name(), doubled(node.pause())), passing ? node.pause() : AFTER_REFUSAL);
        }
    }

    private void ended(DueNode node, Duration pause) {
        running--;
        later(node, pause);
        startDue();
    }

    private void warn(MarkPatch patch, ApiException failure) {
        if (warnedAt == null || loop.since(warnedAt).compareTo(REPEAT_WARNING) >= 0) {
            warnedAt = loop.nanos();
            LOG.warn(
                    "Cannot mark {}, and will try again; berth doctor lists all such nodes: {}",
                    patch.node().ref(),
                    failure.getMessage());
        }
    }

    private static Duration doubled(Duration pause) {
        return Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }
}
