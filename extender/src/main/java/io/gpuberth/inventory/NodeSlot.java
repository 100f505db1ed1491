package io.gpuberth.inventory;

/** Where readers find a node's current view, without a lock. */
public final class NodeSlot {
    private final int index;
    private final long createdAt;
    private volatile NodeView view;
    private long changedAt;

    NodeSlot(int index, NodeView view, long revision) {
        this.index = index;
        this.view = view;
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

    void publish(NodeView next, long revision) {
        view = next;
        changedAt = revision;
    }
}
