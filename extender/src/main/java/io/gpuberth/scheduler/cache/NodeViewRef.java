package io.gpuberth.scheduler.cache;

/** Where readers find a node's current view, without a lock. */
public final class NodeViewRef {
    private final int index;
    private final long createdAt;
    private volatile NodeView view;
    private volatile long idleGeneration;
    private long changedAt;

    NodeViewRef(int index, NodeView view, long revision) {
        this.index = index;
        this.view = view;
        this.idleGeneration = idleGeneration(view);
        this.createdAt = revision;
        this.changedAt = revision;
    }

    public NodeView view() {
        return view;
    }

    /** Small, and unique among the current nodes, for use in arrays and bit sets. */
    public int index() {
        return index;
    }

    /** The inventory's revision when the node appeared. */
    public long createdAt() {
        return createdAt;
    }

    /** The inventory's revision when the view was last replaced. On the loop only. */
    public long changedAt() {
        return changedAt;
    }

    /** The view's stamp while it is quiet, else 0. Kept here, so that a remembered answer needs no look at the view. */
    public long idleGeneration() {
        return idleGeneration;
    }

    void publish(NodeView next, long revision) {
        view = next;
        idleGeneration = idleGeneration(next);
        changedAt = revision;
    }

    private static long idleGeneration(NodeView view) {
        return view.noBindInFlight() ? view.generation() : 0;
    }
}
