package io.gpuberth.scheduler.bind;

/**
 * How a bind ended.
 *
 * @param message why the pod was not bound, or empty
 */
public record BindResult(boolean bound, String message) {
    public static final BindResult BOUND = new BindResult(true, "");

    static BindResult failed(String message) {
        return new BindResult(false, message);
    }
}
