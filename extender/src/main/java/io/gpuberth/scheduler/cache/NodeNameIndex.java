package io.gpuberth.scheduler.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Finds a node by the bytes of its name. Immutable. Each verb looks up thousands with a cold CPU cache, so it is a few
 * flat arrays and not a map of strings.
 */
public final class NodeNameIndex {
    private final NodeViewRef[] refs;
    /** The names one after another, each from its offset to the next. */
    private final byte[] names;

    private final int[] offsets;
    /** Open addressing: one more than a position in {@code slots}, or 0 for none. */
    private final int[] table;

    NodeNameIndex(Collection<NodeViewRef> nodes) {
        refs = nodes.toArray(NodeViewRef[]::new);
        Arrays.sort(refs, Comparator.comparingInt(NodeViewRef::index));
        offsets = new int[refs.length + 1];
        table = new int[Integer.highestOneBit(refs.length + 1) * 4];
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int i = 0; i < refs.length; i++) {
            byte[] name = refs[i].view().name().getBytes(UTF_8);
            all.writeBytes(name);
            offsets[i + 1] = all.size();
            int at = home(name, 0, name.length);
            while (table[at] != 0) {
                at = (at + 1) & (table.length - 1);
            }
            table[at] = i + 1;
        }
        names = all.toByteArray();
    }

    /** For a position that {@link #find} gave. */
    public @Nullable NodeViewRef slot(int position) {
        return position < 0 ? null : refs[position];
    }

    /** The node's position, or -1. */
    public int find(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        return find(bytes, 0, bytes.length, -1);
    }

    /**
     * The position of the node with this name in UTF-8, or -1. It first tries the one after {@code previous}: the nodes
     * stand in the order in which they were seen, and long stretches of the scheduler's lists do too.
     */
    public int find(byte[] text, int from, int to, int previous) {
        if (previous + 1 < refs.length && isAt(previous + 1, text, from, to)) {
            return previous + 1;
        }
        for (int at = home(text, from, to); table[at] != 0; at = (at + 1) & (table.length - 1)) {
            if (isAt(table[at] - 1, text, from, to)) {
                return table[at] - 1;
            }
        }
        return -1;
    }

    private boolean isAt(int position, byte[] text, int from, int to) {
        return Arrays.equals(names, offsets[position], offsets[position + 1], text, from, to);
    }

    private int home(byte[] text, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = 31 * hash + text[i];
        }
        // Numbered names have neighbouring hashes, which Fibonacci hashing spreads.
        return (hash * 0x9E3779B9) >>> (Integer.numberOfLeadingZeros(table.length) + 1);
    }
}
