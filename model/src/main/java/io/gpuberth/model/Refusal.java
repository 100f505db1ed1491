package io.gpuberth.model;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Why a pod does not fit a node. Refusals that differ only in evidence or amounts are equal, since they read the same, and
 * kube-scheduler counts nodes by the text that it is given.
 *
 * @param resolvable whether evicting pods from the node could help
 * @param detail a vendor's own sentence, or empty; it holds no numbers that differ from node to node
 * @param advice what to do about {@code detail}, or empty
 * @param evidence the node's own numbers or names behind the reason, such as its devices' mode; or empty
 * @param shortfalls what is asked, used and available; empty where the cause is not an amount
 */
public record Refusal(
        Reason reason,
        String resource,
        boolean resolvable,
        String detail,
        String advice,
        String evidence,
        List<Shortfall> shortfalls)
        implements Outcome {
    /** The evidence where the pod would take any one card, but all of it. */
    public static final String ONE_WHOLE_CARD = "one whole card";

    public Refusal(Reason reason, String resource, boolean resolvable, String detail) {
        this(reason, resource, resolvable, detail, "", "", List.of());
    }

    public static Refusal busy(Reason reason, String resource) {
        return new Refusal(reason, resource, true, "");
    }

    public static Refusal never(Reason reason, String resource) {
        return never(reason, resource, "");
    }

    public static Refusal never(Reason reason, String resource, String detail) {
        return new Refusal(reason, resource, false, detail);
    }

    public Refusal shortOf(List<Shortfall> amounts) {
        return new Refusal(reason, resource, resolvable, detail, advice, evidence, amounts);
    }

    public Refusal withAdvice(String newAdvice) {
        return new Refusal(reason, resource, resolvable, detail, newAdvice, evidence, shortfalls);
    }

    public Refusal withEvidence(String newEvidence) {
        return new Refusal(reason, resource, resolvable, detail, advice, newEvidence, shortfalls);
    }

    @Override
    public boolean equals(@Nullable Object object) {
        return object instanceof Refusal other
                && reason == other.reason
                && resolvable == other.resolvable
                && resource.equals(other.resource)
                && detail.equals(other.detail)
                && advice.equals(other.advice);
    }

    @Override
    public int hashCode() {
        return Objects.hash(reason, resource, resolvable, detail);
    }
}
