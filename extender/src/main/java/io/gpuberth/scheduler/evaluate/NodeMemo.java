package io.gpuberth.scheduler.evaluate;

import io.gpuberth.model.NodeState;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Remembers one answer for each node until the node changes. Threads may race, since each entry is immutable. */
final class NodeMemo<T> {
    private record MemoEntry<T>(long generation, T answer) {}

    private volatile @Nullable MemoEntry<?>[] byIndex = new MemoEntry<?>[0];

    /** Only an answer about the node as it is offered to every pod is remembered. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // comparing states would cost more than the answer
    T get(NodeView node, NodeState state, Supplier<T> compute) {
        if (state != node.offered() || node.index() == NodeView.NOT_CACHED) {
            return compute.get();
        }
        @Nullable MemoEntry<?>[] entries = byIndex;
        if (node.index() >= entries.length) {
            entries = Arrays.copyOf(entries, 2 * node.index() + 1);
            byIndex = entries;
        }
        MemoEntry<?> known = entries[node.index()];
        if (known == null || known.generation() != node.generation()) {
            known = new MemoEntry<>(node.generation(), compute.get());
            entries[node.index()] = known;
        }
        return (T) known.answer();
    }
}
