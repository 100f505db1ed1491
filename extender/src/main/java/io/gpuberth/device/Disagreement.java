package io.gpuberth.device;

import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.function.Consumer;

/**
 * Two sources differ on a pool, which is closed until they agree.
 *
 * @param sentence reaches pods, so it is the same for every node
 * @param evidence this node's own numbers or names, for its Event and for {@code doctor}
 */
public record Disagreement(String sentence, String evidence) {
    public Pool close(Pool pool, Consumer<String> faults) {
        faults.accept(sentence + " (" + evidence + ")");
        return pool.closedBy(Refusal.never(Reason.FENCED, pool.resource(), sentence));
    }
}
