package io.gpuberth.server.http;

import io.gpuberth.input.Limits;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * The memory that one listener's requests share. It has three parts, so that a caller who never finishes a body takes
 * nothing that an ordinary call needs: the beginnings of bodies, large bodies, and what is parsed. Safe on any thread.
 */
final class BodyBudget {
    /** A body is large once this much of it has come. */
    static final int SMALL_BYTES = 1 << 20;

    private static final int BEGINNINGS_BYTES = 32 << 20;
    /** A JSON tree can take this many times the bytes of its text. */
    private static final int TREE_FACTOR = 40;
    /** The pod and one node are trees at a time, each within the limit on tokens. */
    private static final int MAX_TREE_BYTES = 2 * 70 * Limits.OBJECT_TOKENS;
    /** Within the 30 s that the scheduler is configured to wait. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    interface Caller {
        void drop();
    }

    private record Turn(int bytes, CompletableFuture<Boolean> granted) {}

    /** Even the largest request leaves some for the small ones. */
    private final Semaphore trees = new Semaphore(MAX_TREE_BYTES + (16 << 20));
    /** Oldest first. */
    private final Map<Caller, Integer> beginnings = new LinkedHashMap<>();
    /** Newest first, so that a crowd of stalled callers delays a later one by one turn only. */
    private final Deque<Turn> turns = new ArrayDeque<>();

    private int freeForBeginnings = BEGINNINGS_BYTES;
    private int freeForLarge = Limits.BODY_BYTES;

    /** Never waits. A sound caller is done in milliseconds, so those that have taken longest make room. */
    void growBeginning(Caller caller, int bytes) {
        List<Caller> dropped = new ArrayList<>();
        synchronized (this) {
            beginnings.merge(caller, bytes, Integer::sum);
            freeForBeginnings -= bytes;
            while (freeForBeginnings < 0) {
                Caller oldest = beginnings.keySet().iterator().next();
                releaseBeginning(oldest);
                dropped.add(oldest);
            }
        }
        dropped.forEach(Caller::drop);
    }

    synchronized void releaseBeginning(Caller caller) {
        Integer held = beginnings.remove(caller);
        freeForBeginnings += held == null ? 0 : held;
    }

    /** Completes with whether the room was found in time. Completing it with false gives up the turn. */
    synchronized CompletableFuture<Boolean> reserveLarge(int bytes) {
        Turn turn = new Turn(bytes, new CompletableFuture<>());
        turns.addFirst(turn);
        grantTurns();
        return turn.granted().completeOnTimeout(false, PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    }

    synchronized void releaseLarge(int bytes) {
        freeForLarge += bytes;
        grantTurns();
    }

    /** Blocks, but only behind requests that are being worked on. */
    boolean reserveTree(int bodyBytes) throws InterruptedException {
        return trees.tryAcquire(treeBytes(bodyBytes), PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    }

    void releaseTree(int bodyBytes) {
        trees.release(treeBytes(bodyBytes));
    }

    private void grantTurns() {
        for (Iterator<Turn> each = turns.iterator(); each.hasNext(); ) {
            Turn turn = each.next();
            if (turn.bytes() <= freeForLarge && turn.granted().complete(true)) {
                freeForLarge -= turn.bytes();
            }
            if (turn.granted().isDone()) {
                each.remove();
            }
        }
    }

    private static int treeBytes(int bodyBytes) {
        return (int) Math.min((long) TREE_FACTOR * bodyBytes, MAX_TREE_BYTES);
    }
}
