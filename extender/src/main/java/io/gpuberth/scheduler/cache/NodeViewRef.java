package io.gpuberth.scheduler.cache;

/** Where readers find a node's current view, without a lock. */
public final class NodeViewRef {
    private final long createdAt;
    private volatile NodeView view;
    private long changedAt;

    NodeViewRef(NodeView view, long revision) {
        this.view = view;
        this.createdAt = revision;
        this.changedAt = revision;
    }

    public NodeView view() {
        return view;
    }

    public int index() {
        return view.index();
    }

    /** The cache's revision when the node appeared. */
    public long createdAt() {
        return createdAt;
    }

    /** The cache's revision when the view was last replaced. On the loop only. */
    public long changedAt() {
        return changedAt;
    }

    void publish(NodeView next, long revision) {
        view = next;
        changedAt = revision;
    }
}
