package io.gpuberth.scheduler.cache;

import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.WatchClient;
import io.gpuberth.kube.WatchSource;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every watch of a replica: whether they can be trusted, and the periodic check that they can. */
public final class Watches {
    private static final Logger LOG = LoggerFactory.getLogger(Watches.class);
    /** How long a watch gets to catch up with a list before what it lacks counts as lost. */
    private static final Duration CATCH_UP = Duration.ofSeconds(3);

    private record Watch(WatchSource source, Reflector<?> reflector, Runnable listAgain) {}

    private final WatchClient cluster;
    private final EventLoop loop;
    private final Duration staleAfter;
    private final List<Watch> watches = new CopyOnWriteArrayList<>();
    private final Set<WatchSource> auditing = new HashSet<>();
    private volatile boolean started;

    Watches(WatchClient cluster, EventLoop loop, Duration staleAfter) {
        this.cluster = cluster;
        this.loop = loop;
        this.staleAfter = staleAfter;
    }

    /** Why the view cannot be trusted, or empty when it can. Safe on any thread. */
    public Optional<String> unready() {
        if (loop.hasFailed()) {
            return Optional.of("an internal fault may have left the view wrong; see the log");
        }
        for (Watch watch : watches) {
            if (!watch.reflector().synced()) {
                return Optional.of("the first sync of " + watch.source().label() + " is not complete");
            }
            if (watch.reflector().age().compareTo(staleAfter) > 0) {
                return Optional.of("the view is stale: no word from the watch on "
                        + watch.source().label() + " for over " + staleAfter.toSeconds() + " s");
            }
        }
        return started ? Optional.empty() : Optional.of("the first sync has not begun");
    }

    /** By source, the time since the API server was last heard from. Safe on any thread. */
    public Map<String, Duration> ages() {
        Map<String, Duration> ages = new TreeMap<>();
        watches.forEach(
                watch -> ages.put(watch.source().label(), watch.reflector().age()));
        return ages;
    }

    /** Compares each source with a fresh list, and lists again where they differ. */
    public void audit(Telemetry telemetry) {
        for (Watch watch : watches) {
            if (!watch.reflector().isListing() && auditing.add(watch.source())) {
                watch.reflector().beginAudit();
                loop.after(
                        cluster.versions(watch.source()),
                        fresh -> loop.schedule(CATCH_UP, () -> compare(watch, fresh, telemetry)),
                        failure -> auditing.remove(watch.source()));
            }
        }
    }

    /** While a list comes in, the view is part old and part new. */
    boolean anyListing() {
        for (Watch watch : watches) {
            if (watch.reflector().isListing()) {
                return true;
            }
        }
        return false;
    }

    boolean has(WatchSource source) {
        return watches.stream().anyMatch(watch -> watch.source().equals(source));
    }

    void add(WatchSource source, Reflector<?> reflector) {
        watches.add(new Watch(source, reflector, cluster.watch(source, reflector)));
    }

    void markStarted() {
        started = true;
    }

    private void compare(Watch watch, Cluster.Versions fresh, Telemetry telemetry) {
        auditing.remove(watch.source());
        int differences = watch.reflector().endAudit(fresh);
        telemetry.audited(watch.source(), differences);
        if (differences > 0) {
            LOG.warn(
                    "The view of {} differed from the cluster in {} objects; listing again",
                    watch.source().label(),
                    differences);
            watch.listAgain().run();
        }
    }
}
