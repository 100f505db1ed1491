package io.gpuberth.scheduler.bind;

import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.scheduler.cache.Telemetry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** How one attempt moves on: by a reply, after a pause, or when the watch wakes it; and never once it has ended. */
final class BindSteps {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    private enum StepState {
        REQUESTING,
        WATCHING,
        ENDED
    }

    private final EventLoop loop;
    private final ApiRequestQueue requests;
    private final String namespace;
    private final long number;
    private final BindWaitTimes waits;
    private final Consumer<String> fail;
    private StepState state = StepState.REQUESTING;
    private Duration pause = FIRST_PAUSE;
    private String lastFault = "";
    private Runnable dropRequest = () -> {};
    private boolean sentAny;

    /** {@code number} is the bind's place in the queue of requests. */
    BindSteps(BindAttempt.Shared shared, String namespace, long number, Consumer<String> fail) {
        this.loop = shared.loop();
        this.requests = shared.requests();
        this.namespace = namespace;
        this.number = number;
        this.waits = new BindWaitTimes(loop, shared.telemetry());
        this.fail = fail;
    }

    <T> void send(
            Telemetry.WaitCause cause,
            Supplier<? extends CompletableFuture<T>> request,
            Consumer<? super T> done,
            Consumer<ApiException> failed) {
        state = StepState.REQUESTING;
        waits.enter(cause);
        dropRequest = requests.<T>add(
                namespace,
                number,
                () -> {
                    sentAny = true;
                    return request.get();
                },
                result -> unlessEnded(() -> done.accept(result)),
                failure -> unlessEnded(() -> failed.accept(failure)));
    }

    void fail(String error) {
        fail.accept(error);
    }

    boolean sentAny() {
        return sentAny;
    }

    void retryOrFail(ApiException failure, Runnable step) {
        if (failure.isRetryable()) {
            later(failure, step);
        } else {
            fail.accept(failure.getMessage());
        }
    }

    void later(ApiException failure, Runnable step) {
        lastFault = failure.getMessage();
        loop.schedule(pause, () -> unlessEnded(step));
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }

    /** No request is out, so the next step depends on what the view comes to show. */
    void watch() {
        state = StepState.WATCHING;
    }

    void waitFor(Telemetry.WaitCause cause) {
        waits.enter(cause);
    }

    void end() {
        state = StepState.ENDED;
        dropRequest.run();
        waits.end();
    }

    boolean watching() {
        return state == StepState.WATCHING;
    }

    boolean ended() {
        return state == StepState.ENDED;
    }

    /** What the attempt is waiting for. */
    String describe() {
        return waits.describe() + (lastFault.isEmpty() ? "" : "; last fault: " + lastFault);
    }

    private void unlessEnded(Runnable step) {
        try {
            if (!ended()) {
                step.run();
            }
        } catch (BadInput e) {
            fail.accept(e.getMessage());
        }
    }
}
