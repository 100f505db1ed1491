package io.gpuberth.verb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.inventory.Directory;
import io.gpuberth.inventory.NodeSlot;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A request's list of node names, left where it is in the body. Most are looked up and echoed, and never decoded. */
final class NodeNames {
    static final int MAX_NAME = 253;

    private final byte[] body;
    /** For each name, the place of its opening quote and the one after its closing quote. */
    private int[] bounds;
    /** The names with an escape or more than ASCII, whose bytes are not their text. */
    private final BitSet encoded = new BitSet();

    private int size;

    /** @param list a JSON array whose syntax has been checked */
    NodeNames(Span list) {
        this.body = list.body();
        this.bounds = new int[2 * Math.min(Limits.NODES_PER_REQUEST, (list.end() - list.start()) / 16 + 1)];
        int at = list.start() + 1;
        while (body[at] != ']') {
            if (body[at] == '"') {
                at = add(at);
            } else if (body[at] == ',' || body[at] <= ' ') {
                at++;
            } else {
                throw new BadInput("NodeNames must hold only strings");
            }
        }
    }

    static void checkCount(int before) {
        if (before == Limits.NODES_PER_REQUEST) {
            throw new BadInput("over the limit of " + Limits.NODES_PER_REQUEST + " nodes in one request");
        }
    }

    static void checkLength(String name) {
        if (name.length() > MAX_NAME) {
            throw new BadInput("the node name " + Text.quote(name) + " is longer than " + MAX_NAME + " characters");
        }
    }

    int size() {
        return size;
    }

    int start(int position) {
        return bounds[2 * position];
    }

    int end(int position) {
        return bounds[2 * position + 1];
    }

    String name(int position) {
        return encoded.get(position)
                ? new Span(body, start(position), end(position)).tree().asString()
                : new String(body, start(position) + 1, end(position) - start(position) - 2, ISO_8859_1);
    }

    /** By position; null for an unknown node. */
    @Nullable
    NodeSlot[] slots(Directory directory) {
        @Nullable NodeSlot[] slots = new NodeSlot[size];
        for (int i = 0; i < size; i++) {
            slots[i] = encoded.get(i) ? directory.find(name(i)) : directory.find(body, start(i) + 1, end(i) - 1);
        }
        return slots;
    }

    /** Returns the place after the name. */
    private int add(int start) {
        checkCount(size);
        int at = start + 1;
        for (byte next = body[at]; next != '"'; next = body[++at]) {
            if (next == '\\' || next < 0) {
                encoded.set(size);
                at += next == '\\' ? 1 : 0;
            }
        }
        if (2 * size == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * bounds.length);
        }
        bounds[2 * size] = start;
        bounds[2 * size + 1] = at + 1;
        if (at - start > MAX_NAME) {
            checkLength(name(size));
        }
        size++;
        return at + 1;
    }
}
