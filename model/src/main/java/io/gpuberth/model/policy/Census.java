package io.gpuberth.model.policy;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Selector;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Counts a cluster's devices and placed pods as they come and go, and sums them up as a {@link Mix}.
 *
 * <p>The mix depends on what is there and not on how it came, so every replica has the same. It is made of round
 * numbers, so it seldom changes and costs can be remembered. Not thread-safe.
 */
public final class Census {
    /** Counts run 1, 2, 3, 4, 6, 8, 12, 16... Exact ones pack no better. */
    private static final int COUNT_BITS = 2;

    private static final int RATIO_BITS = 4;
    private static final int MEMORY_BITS = 10;
    private static final int MAX_SHAPES = 256;
    private static final int MAX_KINDS = 32;

    // One absurd pod must not overflow the sums.
    private static final int MAX_COUNT = 64;
    private static final long MAX_MEMORY = Integer.MAX_VALUE;
    private static final long MAX_MILLI_CPU = 1_000_000;
    private static final long MAX_HOST_BYTES = 1L << 43;

    private final Map<String, ResourceCounts> byResource = new HashMap<>();
    private Mix mix = Mix.EMPTY;
    private boolean touched;

    public void addPod(Demand demand) {
        count(demand, 1);
    }

    void removePod(Demand demand) {
        count(demand, -1);
    }

    /** Counts the pool's devices, whatever their status and load. */
    public void addDevices(Pool pool) {
        count(pool, 1);
    }

    void removeDevices(Pool pool) {
        count(pool, -1);
    }

    /** Null stands for a pod that is not placed. */
    public void replacePod(@Nullable Demand before, @Nullable Demand after) {
        if (!Objects.equals(before, after)) {
            Optional.ofNullable(before).ifPresent(this::removePod);
            Optional.ofNullable(after).ifPresent(this::addPod);
        }
    }

    /** Null stands for a node that is absent. */
    public void replaceNode(@Nullable NodeState before, @Nullable NodeState after) {
        if (!Objects.equals(before, after)) {
            Optional.ofNullable(before).ifPresent(node -> node.pools().forEach(this::removeDevices));
            Optional.ofNullable(after).ifPresent(node -> node.pools().forEach(this::addDevices));
        }
    }

    /** The same object for as long as the round numbers stay the same. */
    public Mix mix() {
        if (touched) {
            touched = false;
            byResource.values().removeIf(counts -> counts.shapes.isEmpty() && counts.kinds.isEmpty());
            Map<String, ResourceSample> samples = new HashMap<>();
            byResource.forEach((resource, counts) -> samples.put(resource, counts.sample()));
            mix = mix.updated(samples);
        }
        return mix;
    }

    private void count(Demand demand, int sign) {
        for (Need need : demand.needs()) {
            ResourceCounts counts = counts(need.resource());
            counts.milliCpu += sign * Math.min(MAX_MILLI_CPU, demand.host().milliCpu());
            counts.hostBytes += sign * Math.min(MAX_HOST_BYTES, demand.host().memoryBytes());
            boolean onlyInit = need.asks().stream().allMatch(ask -> ask.lifetime() == Lifetime.INIT);
            for (Ask ask : need.asks()) {
                if (onlyInit || ask.lifetime() != Lifetime.INIT) {
                    counts.add(ask, need.selector(), sign);
                }
            }
        }
    }

    private void count(Pool pool, int sign) {
        ResourceCounts counts = counts(pool.resource());
        for (Device device : pool.devices()) {
            counts.kinds.add(Kind.of(pool, device), sign);
            counts.devices += sign;
            counts.deviceMemory += sign * Math.min(MAX_MEMORY, device.capacity().memory());
        }
    }

    private ResourceCounts counts(String resource) {
        touched = true;
        return byResource.computeIfAbsent(resource, unused -> new ResourceCounts());
    }

    private static final class ResourceCounts {
        final RoundedCounter<ResourceSample.RequestShape> shapes = new RoundedCounter<>(COUNT_BITS, MAX_SHAPES);
        final RoundedCounter<Kind> kinds = new RoundedCounter<>(RATIO_BITS, MAX_KINDS);
        long devices;
        long deviceMemory;
        long askedPercent;
        long askedMemory;
        long milliCpu;
        long hostBytes;

        void add(Ask ask, Selector selector, int sign) {
            int count = Math.min(MAX_COUNT, ask.count());
            long memory = Math.min(MAX_MEMORY, ask.memory());
            int percent = memory > 0 ? 0 : ask.memoryPercent();
            Ask shape =
                    new Ask("", Lifetime.APP, count, RoundedCounter.round(memory, MEMORY_BITS), percent, ask.cores());
            shapes.add(new ResourceSample.RequestShape(shape, Kind.withoutIds(selector)), sign);
            askedMemory += memory * count * sign;
            askedPercent += (long) sign * count * percent;
        }

        ResourceSample sample() {
            double asked =
                    askedPercent / 100.0 + (deviceMemory > 0 ? (double) askedMemory * devices / deviceMemory : 0);
            Host perDevice = asked > 0
                    ? new Host(
                            RoundedCounter.round((long) (milliCpu / asked), RATIO_BITS),
                            RoundedCounter.round((long) (hostBytes / asked), RATIO_BITS))
                    : Host.NONE;
            return new ResourceSample(shapes.rounded(), kinds.rounded(), perDevice);
        }
    }
}
