package io.gpuberth.model.explain;

import static java.util.Objects.requireNonNull;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A smaller version of a pod's request, for advice such as "ask for at most 14336 MiB, and it fits". It caps what each
 * container asks of one resource. A null cap leaves that amount as it is.
 *
 * @param memory in the pool's unit
 */
public record Cut(
        String resource,
        @Nullable Integer count,
        @Nullable Long memory,
        @Nullable Integer cores) {

    /** The cut that keeps the most of the demand and makes it fit; empty when no cut to one resource does. */
    public static Optional<Cut> gentlest(NodeState node, Demand demand, Predicate<Demand> fits) {
        return demand.needs().stream()
                .flatMap(need -> Stream.ofNullable(node.pool(need.resource()))
                        .flatMap(pool -> options(pool, need, cut -> fits.test(cut.applyTo(node, demand)))))
                .max(Comparator.comparingDouble(cut -> cut.kept(node, demand)));
    }

    public Demand applyTo(NodeState node, Demand demand) {
        Pool pool = requireNonNull(node.pool(resource));
        List<Need> needs = demand.needs().stream()
                .map(need -> need.resource().equals(resource)
                        ? new Need(
                                resource,
                                need.asks().stream()
                                        .map(ask -> applyTo(pool, ask))
                                        .toList(),
                                need.selector())
                        : need)
                .toList();
        return new Demand(needs, demand.host(), demand.preference());
    }

    /** From 0 to 1: the product of what is left of each amount. */
    public double kept(NodeState node, Demand demand) {
        Need need = demand.needs().stream()
                .filter(each -> each.resource().equals(resource))
                .findFirst()
                .orElseThrow();
        LargestFit asked = LargestFit.of(requireNonNull(node.pool(resource)), need);
        return (count == null ? 1 : (double) count / asked.count())
                * (memory == null ? 1 : (double) memory / asked.memory())
                * (cores == null ? 1 : (cores + 1.0) / (asked.cores() + 1));
    }

    private record LargestFit(int count, long memory, int cores) {
        static LargestFit of(Pool pool, Need need) {
            return new LargestFit(
                    need.asks().stream().mapToInt(Ask::count).max().orElse(0),
                    need.asks().stream()
                            .mapToLong(ask -> memoryOf(pool, ask))
                            .max()
                            .orElse(0),
                    need.asks().stream().mapToInt(Ask::cores).max().orElse(0));
        }
    }

    private static Stream<Cut> options(Pool pool, Need need, Predicate<Cut> fits) {
        String resource = need.resource();
        LargestFit asked = LargestFit.of(pool, need);
        List<Cut> options = new ArrayList<>();
        BinarySearch.largest(1, asked.count() - 1, count -> fits.test(new Cut(resource, (int) count, null, null)))
                .ifPresent(count -> options.add(new Cut(resource, (int) count, null, null)));
        if (!pool.plugin().is(Plugin.Trait.SHARING)) {
            return options.stream();
        }
        BinarySearch.largest(1, asked.cores() - 1, cores -> fits.test(new Cut(resource, null, null, (int) cores)))
                .ifPresent(cores -> options.add(new Cut(resource, null, null, (int) cores)));
        BinarySearch.largest(1, asked.memory() - 1, memory -> fits.test(new Cut(resource, null, memory, null)))
                .ifPresent(memory -> options.add(new Cut(resource, null, memory, null)));
        if (options.isEmpty() && asked.cores() > 1) {
            BinarySearch.largest(1, asked.memory() - 1, memory -> fits.test(new Cut(resource, null, memory, 1)))
                    .ifPresent(memory -> BinarySearch.largest(
                                    1,
                                    asked.cores() - 1,
                                    cores -> fits.test(new Cut(resource, null, memory, (int) cores)))
                            .ifPresent(cores -> options.add(new Cut(resource, null, memory, (int) cores))));
        }
        return options.stream();
    }

    private Ask applyTo(Pool pool, Ask ask) {
        long lessMemory = memory != null && memoryOf(pool, ask) > memory ? memory : 0;
        return new Ask(
                ask.container(),
                ask.lifetime(),
                count == null ? ask.count() : Math.min(count, ask.count()),
                lessMemory > 0 ? lessMemory : ask.memory(),
                lessMemory > 0 ? 0 : ask.memoryPercent(),
                cores == null ? ask.cores() : Math.min(cores, ask.cores()));
    }

    private static long memoryOf(Pool pool, Ask ask) {
        return pool.devices().stream().mapToLong(ask::memoryOn).max().orElse(0);
    }
}
