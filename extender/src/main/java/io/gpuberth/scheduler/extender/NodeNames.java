package io.gpuberth.scheduler.extender;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.scheduler.cache.NodeNameIndex;
import io.gpuberth.scheduler.cache.NodeViewRef;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A request's list of node names, left where it is in the body. Most are looked up and echoed, and never decoded. */
final class NodeNames {
    static final int MAX_NAME = 253;

    private final byte[] body;
    /** For each name, the place of its opening quote and the one after its closing quote. */
    private int[] bounds = new int[256];
    /** The names that are not plain ASCII as they stand, which are left to the JSON parser. */
    private final BitSet encoded = new BitSet();

    private final boolean endsRequest;
    private int size;

    /** Reads the JSON array that starts at this place. The JSON parser would take longer than judging the nodes does. */
    NodeNames(byte[] body, int start) {
        this.body = body;
        int at = nextToken(start + 1);
        if (body[at] != ']') {
            at = nextToken(add(at));
            while (body[at] == ',') {
                at = nextToken(add(nextToken(at + 1)));
            }
        }
        if (body[at] != ']') {
            throw new BadInput("malformed JSON (a comma or ] must follow each of NodeNames)");
        }
        this.endsRequest = body[nextToken(at + 1)] == '}';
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

    /** Whether the list is the request's last field, as it is in the scheduler's. */
    boolean endsRequest() {
        return endsRequest;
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
    NodeViewRef[] slots(NodeNameIndex nameIndex) {
        @Nullable NodeViewRef[] refs = new NodeViewRef[size];
        int found = -1;
        for (int i = 0; i < size; i++) {
            found = encoded.get(i) ? nameIndex.find(name(i)) : nameIndex.find(body, start(i) + 1, end(i) - 1, found);
            refs[i] = nameIndex.slot(found);
        }
        return refs;
    }

    /** Returns the place after the name. */
    private int add(int start) {
        if (body[start] != '"') {
            throw new BadInput("NodeNames must hold only strings");
        }
        checkCount(size);
        int at = afterPlain(start + 1);
        boolean plain = at < body.length && body[at] == '"';
        if (!plain) {
            at = closingQuote(at);
        }
        if (2 * size == bounds.length) {
            bounds = Arrays.copyOf(bounds, 2 * bounds.length);
        }
        bounds[2 * size] = start;
        bounds[2 * size + 1] = at + 1;
        if (!plain || at - start > MAX_NAME) {
            encoded.set(size, !plain);
            checkLength(name(size));
        }
        size++;
        return at + 1;
    }

    private int afterPlain(int from) {
        int at = from;
        while (at < body.length && body[at] > '"' && body[at] != '\\') {
            at++;
        }
        return at;
    }

    private int closingQuote(int from) {
        for (int at = from; at < body.length; at += body[at] == '\\' ? 2 : 1) {
            if (body[at] == '"') {
                return at;
            }
        }
        throw cutShort();
    }

    private int nextToken(int from) {
        // At most one space, as a rule, which needs no loop.
        int at = from < body.length && body[from] == ' ' ? from + 1 : from;
        return at < body.length && body[at] > ' ' ? at : afterSpace(at);
    }

    private int afterSpace(int from) {
        int at = from;
        while (at < body.length && (body[at] == ' ' || body[at] == '\n' || body[at] == '\r' || body[at] == '\t')) {
            at++;
        }
        if (at == body.length) {
            throw cutShort();
        }
        return at;
    }

    private static BadInput cutShort() {
        return new BadInput("malformed JSON (the request ends too soon)");
    }
}
