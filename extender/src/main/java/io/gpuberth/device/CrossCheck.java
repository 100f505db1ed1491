package io.gpuberth.device;

import io.gpuberth.device.Hook.ContradictionHook;
import io.gpuberth.device.Hook.HalfWrittenHook;
import io.gpuberth.device.Hook.OverlapHook;
import io.gpuberth.device.Hook.OverlapHook.Overlap;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Closes the pools of one node that its pods, its other plugins or its last state speak against. For one thread. */
public final class CrossCheck {
    /** The kubelet follows a plugin within 10 s. A change that stands for this long was a whole one. */
    public static final Duration SETTLING = Duration.ofMinutes(1);

    /** Koordinator advertises these beside any plugin, so only a pod that holds one is a sign. */
    private static final String KOORDINATOR = "koordinator.sh/gpu";

    public record CheckedInventory(NodeState idle, List<String> faults) {}

    private final Vendors vendors;
    private @Nullable NodeFacts lastConsistent;
    private @Nullable Long halfWrittenSince;

    public CrossCheck(Vendors vendors) {
        this.vendors = vendors;
    }

    /** Call it for every state of the node, in order. */
    public CheckedInventory apply(
            NodeFacts node, NodeState idle, List<String> faults, Collection<PodInfo> bound, long nanos) {
        boolean waited = halfWrittenSince != null && nanos - halfWrittenSince >= SETTLING.toNanos();
        NodeFacts before =
                lastConsistent == null || waited || !lastConsistent.uid().equals(node.uid()) ? node : lastConsistent;
        boolean halfWritten = false;
        boolean contradicted = false;
        List<String> found = new ArrayList<>(faults);
        List<Pool> pools = new ArrayList<>();
        for (Pool pool : idle.pools()) {
            Vendor vendor = vendors.of(pool.resource());
            Optional<Disagreement> half =
                    vendor.hook(HalfWrittenHook.class).flatMap(hook -> hook.halfWritten(before, node));
            Optional<Disagreement> byPods =
                    vendor.hook(ContradictionHook.class).flatMap(hook -> hook.contradiction(pool, node, bound));
            halfWritten |= half.isPresent();
            contradicted |= byPods.isPresent();
            pools.add(
                    pool.closed() != null
                            ? pool
                            : inUseElsewhere(vendor, pool, bound)
                                    .or(() -> offeredTwice(vendor, pool, node, found::add))
                                    .or(() -> half)
                                    .or(() -> byPods)
                                    .map(disagreement -> disagreement.close(pool, found::add))
                                    .orElse(pool));
        }
        if (!halfWritten) {
            lastConsistent = contradicted ? null : node;
            halfWrittenSince = null;
        } else if (halfWrittenSince == null) {
            halfWrittenSince = nanos;
        }
        return found.size() == faults.size()
                ? new CheckedInventory(idle, faults)
                : new CheckedInventory(
                        new NodeState(List.copyOf(pools), idle.allocatable(), idle.requested(), idle.deviceStrategy()),
                        found.stream().distinct().toList());
    }

    /** The nanoseconds until {@link #apply} would answer otherwise although nothing has changed; 0 for never. */
    public long nextChange(long nanos) {
        if (halfWrittenSince == null) {
            return 0;
        }
        long left = halfWrittenSince + SETTLING.toNanos() - nanos;
        return left > 0 ? left : Duration.ofSeconds(1).toNanos();
    }

    private static Optional<Disagreement> inUseElsewhere(Vendor vendor, Pool pool, Collection<PodInfo> bound) {
        for (PodInfo pod : bound) {
            String other = null;
            for (Map.Entry<String, Long> held : pod.facts().spec().requests().entrySet()) {
                String name = held.getKey();
                if (held.getValue() > 0
                        && (name.startsWith(KOORDINATOR) || overlap(vendor, pool, name) != Overlap.NONE)
                        && (other == null || name.compareTo(other) < 0)) {
                    other = name;
                }
            }
            if (other != null) {
                return Optional.of(new Disagreement(
                        "the node's " + pool.resource() + " cards are in use through another plugin",
                        "end its pods there, and remove it",
                        pod.facts().ref() + " holds " + Text.line(other, 100)));
            }
        }
        return Optional.empty();
    }

    private static Overlap overlap(Vendor vendor, Pool pool, String resource) {
        return vendor.hook(OverlapHook.class)
                .map(hook -> hook.overlap(pool, resource))
                .orElse(Overlap.NONE);
    }

    /** Which of two plugins yields is fixed, so that binds for both cannot pass each other. */
    private Optional<Disagreement> offeredTwice(Vendor vendor, Pool pool, NodeFacts node, Consumer<String> faults) {
        String other = null;
        for (String name : node.allocatable().keySet()) {
            if (overlap(vendor, pool, name) != Overlap.NONE
                    && node.allocatable(name) > 0
                    && (other == null || name.compareTo(other) < 0)) {
                other = name;
            }
        }
        if (other == null) {
            return Optional.empty();
        }
        Disagreement twice = new Disagreement(
                "another device plugin offers the node's " + pool.resource() + " cards too",
                "remove one of the two",
                "it advertises " + Text.line(other, 100));
        if (overlap(vendor, pool, other) == Overlap.CLOSE_WHEN_OFFERED) {
            return Optional.of(twice);
        }
        // Where Berth manages the other name, that pool closes and says so.
        if (!vendors.manages(other)) {
            faults.accept(twice.asFault(pool));
        }
        return Optional.empty();
    }
}
