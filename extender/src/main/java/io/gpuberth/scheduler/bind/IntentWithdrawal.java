package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Takes a failed attempt's intent off its pod, before the scheduler hears of the failure and writes to the pod itself.
 * If it cannot, a later bind's fence or the intent's expiry will.
 */
final class IntentWithdrawal {
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final int TRIES = 3;

    private final BindAttempt.Shared shared;
    private final BindRequest request;
    private final Set<Intent> ours;
    private @Nullable Consumer<Boolean> ended;

    IntentWithdrawal(BindAttempt.Shared shared, BindRequest request, Set<Intent> ours) {
        this.shared = shared;
        this.request = request;
        this.ours = ours;
    }

    /** Tells once whether the pod turned out to be bound to the node after all. */
    void run(Consumer<Boolean> whenEnded) {
        ended = whenEnded;
        if (ours.isEmpty()) {
            end(false);
        } else {
            shared.loop().schedule(PATIENCE, () -> end(false));
            look(TRIES);
        }
    }

    private void look(int triesLeft) {
        Consumer<ApiException> again = failure -> {
            if (ended != null && triesLeft > 1 && (failure.isConflict() || failure.isRetryable())) {
                look(triesLeft - 1);
            } else {
                end(false);
            }
        };
        send(() -> shared.cluster().get(request.pod()), read -> withdraw(read, again), again);
    }

    private void withdraw(JsonNode read, Consumer<ApiException> again) {
        PodFacts pod = shared.cache().vendors().facts().podAsStored(read);
        if (pod.bound() || Intent.of(pod).filter(ours::contains).isEmpty()) {
            end(pod.uid().equals(request.uid()) && pod.node().equals(request.node()));
        } else {
            send(() -> shared.cluster().patch(Intent.removal(pod)), removed -> end(false), again);
        }
    }

    /** Ahead of every bind, and not dropped when patience ends: an intent that stays holds up its node. */
    private void send(
            Supplier<CompletableFuture<JsonNode>> call, Consumer<JsonNode> done, Consumer<ApiException> failed) {
        shared.requests().add(request.pod().namespace(), 0, call, done, failed);
    }

    private void end(boolean boundHere) {
        Consumer<Boolean> listener = ended;
        ended = null;
        if (listener != null) {
            listener.accept(boundHere);
        }
    }
}
