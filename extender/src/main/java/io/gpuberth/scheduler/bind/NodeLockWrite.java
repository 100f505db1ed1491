package io.gpuberth.scheduler.bind;

import io.gpuberth.device.NodeLock;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.Telemetry;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Step 7: points the node lock at the pod, for a plugin that finds its pod that way.
 *
 * <p>The Node is read before the pod. Another bind that fenced this one before the pod is read has changed the pod; one
 * that does so afterwards changes the Node with its own lock. Either way this write cannot replace that lock.
 *
 * @param version R, which the pod must still be at
 * @param versionLost runs in place of {@code locked} when it is not
 */
record NodeLockWrite(
        BindAttempt.Shared shared,
        BindSteps steps,
        BindRequest request,
        NodeLock lock,
        long version,
        Runnable locked,
        Runnable versionLost) {
    void run() {
        send(
                () -> shared.cluster().get(ObjectRef.node(request.node())),
                node -> checkPod(shared.cache().vendors().facts().node(node)));
    }

    private void checkPod(NodeFacts node) {
        if (!shared.cache().nodeSelector().matches(node.labels())) {
            steps.fail(RefusalMessages.of(Refusal.never(Reason.OUT_OF_SCOPE, "")));
            return;
        }

        send(() -> shared.cluster().get(request.pod()), pod -> {
            if (ObjectRef.version(pod) == version) {
                write(node);
            } else {
                versionLost.run();
            }
        });
    }

    private void write(NodeFacts node) {
        String nonce = Long.toHexString(shared.random().nextLong());
        MetadataPatch patch = node.patch()
                .annotate(Map.of(
                        lock.key(), lock.text(request.pod(), shared.loop().now()), NodeLock.NONCE, nonce));
        send(() -> shared.cluster().patch(patch), written -> {
            NodeFacts stored = shared.cache().vendors().facts().node(written);
            if (stored.annotations().entrySet().containsAll(patch.annotations().entrySet())) {
                locked.run();
            } else {
                steps.fail(IntentWrite.removed("node annotation " + lock.key() + " or " + NodeLock.NONCE));
            }
        });
    }

    private void send(Supplier<CompletableFuture<JsonNode>> call, Consumer<JsonNode> done) {
        steps.send(Telemetry.WaitCause.NODE_LOCK, call, done, failure -> {
            if (failure.isConflict()) {
                run();
            } else {
                steps.retryOrFail(failure, this::run);
            }
        });
    }
}
