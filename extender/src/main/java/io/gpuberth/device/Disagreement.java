package io.gpuberth.device;

import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.function.Consumer;

/**
 * Two sources differ on a pool, which is closed until they agree.
 *
 * @param cause reaches pods, so it is the same for every node
 * @param advice what to do about it, or empty
 * @param evidence this node's own numbers or names, for its Event and for {@code doctor}
 */
public record Disagreement(String cause, String advice, String evidence) {
    public Disagreement(String cause, String evidence) {
        this(cause, "", evidence);
    }

    public Pool close(Pool pool, Consumer<String> faults) {
        faults.accept(asFault(pool));
        return pool.closedBy(asRefusal(pool));
    }

    String asFault(Pool pool) {
        return RefusalMessages.of(asRefusal(pool)) + " (" + evidence + ")";
    }

    private Refusal asRefusal(Pool pool) {
        return Refusal.never(Reason.FENCED, pool.resource(), cause)
                .withAdvice(advice)
                .withEvidence(evidence);
    }
}
