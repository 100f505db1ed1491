package io.gpuberth.scheduler.upkeep;

import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.upkeep.MarkRules.Occupancy;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Keeps Berth's share totals and scale-down annotations on the nodes that it serves. */
public final class NodeMarker implements ClusterCache.Listener {
    /** A block outlasts the last pod, which spares a busy node two writes for each short job, and covers a late watch. */
    private static final Duration LINGER = Duration.ofSeconds(30);

    private final EventLoop loop;
    private final ClusterCache cache;
    private final MarkRules rules;
    private final MarkWriter writer;

    /** For the nodes that have Berth's block on scale-down, and no pod that needs it. */
    private final Map<String, Long> vacantSince = new HashMap<>();

    public NodeMarker(
            Cluster cluster, EventLoop loop, ClusterCache cache, boolean advertiseShares, boolean blockScaleDown) {
        this.loop = loop;
        this.cache = cache;
        this.rules = new MarkRules(cache.vendors(), cache.nodeSelector(), advertiseShares, blockScaleDown);
        this.writer = new MarkWriter(cluster, loop, cache, this::neededPatch);
    }

    @Override
    public void nodeChanged(NodeView node) {
        String name = node.name();
        if (rules.occupancy(node) != Occupancy.VACANT || !NodeMarks.blockScaleDown(node.facts())) {
            vacantSince.remove(name);
        } else if (vacantSince.putIfAbsent(name, loop.nanos()) == null) {
            loop.schedule(LINGER, () -> writer.check(name));
        }
        writer.check(name);
    }

    @Override
    public void outsideNodeChanged(NodeView node) {
        writer.check(node.name());
    }

    private Optional<MarkPatch> neededPatch(String name) {
        NodeView node = cache.view(name);
        if (node == null) {
            vacantSince.remove(name);
            return Optional.ofNullable(cache.anyView(name)).flatMap(outside -> rules.outside(outside.facts()));
        }
        Long since = vacantSince.get(name);
        boolean lingers = since != null && loop.since(since).compareTo(LINGER) < 0;
        return rules.served(node.facts(), node.idle().pools(), lingers ? Occupancy.UNSURE : rules.occupancy(node));
    }
}
