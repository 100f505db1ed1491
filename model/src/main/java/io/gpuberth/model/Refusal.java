package io.gpuberth.model;

/**
 * A pod does not fit a node.
 *
 * @param resolvable whether evicting pods from the node could help
 * @param detail a vendor's own sentence, or empty; it holds no numbers that differ from node to node
 */
public record Refusal(Reason reason, String resource, boolean resolvable, String detail) implements Outcome {
    public static Refusal busy(Reason reason, String resource) {
        return new Refusal(reason, resource, true, "");
    }

    public static Refusal never(Reason reason, String resource) {
        return never(reason, resource, "");
    }

    public static Refusal never(Reason reason, String resource, String detail) {
        return new Refusal(reason, resource, false, detail);
    }
}
