package io.gpuberth.scheduler.bind;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One call of bind. On the loop only.
 *
 * <pre>
 *   write intent --> wait: watch, queue,  hand-off --> choose --> [lock the node] --> post the Binding --> done
 *        ^              |                                             |                    |
 *        '--------------'---------- the pod is no longer at R --------'--------------------'
 *
 *   any step --- refusal, deadline ---> withdraw the intent --> done
 * </pre>
 *
 * R, the version that writing the intent gave the pod, is never refreshed. The Binding carries it, so whoever writes to
 * the pod in between, to fence it or for any other reason, makes the Binding fail.
 */
final class BindAttempt {
    /** A bind makes up to five, and waits for its watch. */
    private static final int REQUESTS_ALLOWED_FOR = 8;

    record Shared(
            Cluster cluster,
            EventLoop loop,
            ClusterCache cache,
            NodeEvaluator evaluator,
            IntentQueue intentQueue,
            ApiRequestQueue requests,
            Telemetry telemetry,
            RandomGenerator random) {}

    interface Owner {
        /** The pod wants devices, and should count against the node from now. */
        void queued(BindAttempt attempt, PodInfo pod);

        void ended(BindAttempt attempt, @Nullable PodInfo pod, BindResult result);
    }

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final Shared shared;
    private final BindRequest request;
    private final long began;
    private final long nanosAllowed;
    private final Owner owner;
    private final BindSteps steps;
    private final Set<Intent> written = new HashSet<>();
    private @Nullable PodInfo pod;
    private long version;
    private long mustSee;
    private boolean waitsForQuota;
    private Allocation chosen = Allocation.NONE;

    BindAttempt(Shared shared, BindRequest request, long number, long began, long nanosAllowed, Owner owner) {
        this.shared = shared;
        this.cluster = shared.cluster();
        this.loop = shared.loop();
        this.cache = shared.cache();
        this.request = request;
        this.began = began;
        this.nanosAllowed = nanosAllowed;
        this.owner = owner;
        this.steps = new BindSteps(shared, request.pod().namespace(), number, this::fail);
    }

    BindRequest request() {
        return request;
    }

    String devices() {
        Set<String> ids = new LinkedHashSet<>();
        chosen.grants().forEach(grant -> ids.add(grant.device()));
        return ids.isEmpty() ? "kubelet's choice" : String.join(",", ids);
    }

    /** Whether the pod carries an intent of this attempt's, which is still running. */
    boolean wrote(PodFacts seen) {
        return !steps.ended() && Intent.of(seen).filter(written::contains).isPresent();
    }

    boolean waitsForQuota() {
        return waitsForQuota;
    }

    void start() {
        PodInfo known = cache.pod(request.pod(), request.uid());
        if (known == null) {
            readPod();
        } else {
            startWith(known);
        }
    }

    void wake() {
        // A bind whose turn comes too late would only take requests from those that can still finish.
        long needed = steps.sentAny()
                ? 0
                : Math.max(
                        nanosAllowed / 5,
                        REQUESTS_ALLOWED_FOR * shared.requests().usualNanos());
        if (!steps.ended() && loop.nanos() - began >= nanosAllowed - needed) {
            fail("timed out waiting for " + steps.describe());
        } else if (steps.watching()) {
            advance();
        }
    }

    /** Step 9. */
    void fail(String error) {
        if (!steps.ended()) {
            steps.end();
            new IntentWithdrawal(shared, request, written)
                    .run(boundHere -> owner.ended(this, pod, boundHere ? BindResult.BOUND : BindResult.failed(error)));
        }
    }

    private void succeed() {
        steps.end();
        owner.ended(this, pod, BindResult.BOUND);
    }

    private void readPod() {
        steps.send(
                Telemetry.WaitCause.API,
                () -> cluster.get(request.pod()),
                read -> startWith(cache.vendors().pod(read)),
                this::retryOrFail);
    }

    private void startWith(PodInfo known) {
        if (isOver(known)) {
            return;
        }
        if (!known.managed()) {
            steps.send(
                    Telemetry.WaitCause.API,
                    () -> cluster.bind(known.facts().patch(), request.node()),
                    done -> succeed(),
                    this::afterBindingFailed);
            return;
        }
        if (cache.isOutside(request.node())) {
            refuse(Refusal.never(Reason.OUT_OF_SCOPE, ""));
            return;
        }
        if (pod == null) {
            pod = known;
            owner.queued(this, known);
        } else if (othersIntent(known).isPresent()) {
            // With no R of its own, it can only follow the other call.
            version = 0;
            mustSee = known.facts().version();
            steps.watch();
            return;
        }
        writeIntent(known);
    }

    /** Step 1. */
    private void writeIntent(PodInfo known) {
        Intent intent =
                Intent.fresh(request.node(), request.uid(), shared.random().nextLong());
        IntentWrite write = new IntentWrite(request, intent, needsFinalizer(known, cache.view(request.node())));
        steps.send(
                Telemetry.WaitCause.API,
                () -> {
                    written.add(intent);
                    return cluster.patch(write.patch());
                },
                patched -> {
                    version = ObjectRef.version(patched);
                    mustSee = version;
                    steps.watch();
                    write.fault(cache.vendors().facts().podAsStored(patched))
                            .ifPresentOrElse(this::fail, this::advance);
                },
                this::retryOrFail);
    }

    private boolean needsFinalizer(PodInfo known, @Nullable NodeView node) {
        return node != null
                && !cache.vendors().lanes(known.demand(), node.idle()).isEmpty();
    }

    /** Steps 2 to 6. Nothing is decided before the view shows every write up to R. */
    private void advance() {
        if (!cache.reached(mustSee)) {
            cache.watches().unready().ifPresentOrElse(this::fail, () -> steps.waitFor(Telemetry.WaitCause.WATCH));
            return;
        }
        PodInfo seen = cache.pod(request.pod(), request.uid());
        if (seen == null) {
            fail(request.pod() + " has ended or been deleted");
            return;
        }
        if (isOver(seen)) {
            return;
        }
        if (seen.facts().version() != version) {
            afterLosingVersion(seen);
            return;
        }
        NodeView node = cache.view(request.node());
        if (node == null) {
            refuse(Refusal.never(cache.isOutside(request.node()) ? Reason.OUT_OF_SCOPE : Reason.UNKNOWN_NODE, ""));
            return;
        }
        if (!seen.facts().hasFinalizer() && needsFinalizer(seen, node)) {
            // The node was unknown, or ran another plugin, when the intent was written.
            writeIntent(seen);
        } else {
            awaitTurn(node, seen);
        }
    }

    private void awaitTurn(NodeView node, PodInfo seen) {
        Set<String> lanes = cache.lanes(seen, node);
        Refusal closed = node.handOffs().refusal(seen.demand(), lanes, loop.nanos());
        Optional<PodInfo> earlier = shared.intentQueue().onNode(seen, request.node());
        waitsForQuota = false;
        if (closed != null) {
            refuse(closed);
        } else if (earlier.isPresent()) {
            waitFor(earlier.get());
        } else if (node.handOffs().occupied(lanes)) {
            steps.waitFor(Telemetry.WaitCause.HAND_OFF);
        } else {
            earlier = shared.intentQueue().underQuota(seen);
            waitsForQuota = earlier.isPresent();
            earlier.or(() -> shared.intentQueue().amongPeers(seen))
                    .ifPresentOrElse(this::waitFor, () -> choose(node, seen));
        }
    }

    private void waitFor(PodInfo earlier) {
        steps.waitFor(Telemetry.WaitCause.RIVAL);
        shared.intentQueue().fenceIfStalled(earlier);
    }

    /** Two calls for one pod would overwrite each other's intent for ever, so the overwritten one gives way. */
    private void afterLosingVersion(PodInfo seen) {
        Optional<Intent> other = othersIntent(seen);
        if (other.isEmpty()) {
            writeIntent(seen);
        } else if (other.get().node().equals(request.node())) {
            waitFor(seen);
        } else {
            fail("a later bind of " + request.pod() + " has chosen another node");
        }
    }

    private Optional<Intent> othersIntent(PodInfo seen) {
        return Intent.of(seen.facts()).filter(intent -> !written.contains(intent));
    }

    private void choose(NodeView node, PodInfo seen) {
        GroupStart start = GroupStart.choose(cache, shared.evaluator(), node, seen);
        Outcome outcome = start.outcome();
        if (outcome instanceof Refusal refusal) {
            refuse(refusal);
            return;
        }
        // The scheduler writes its claim on the pod before it calls bind. Without one, it counts on a plugin.
        if (!seen.facts().servedByDra() && shared.evaluator().evaluate(seen).usesDra(node)) {
            fail("a DRA driver serves the node, but the scheduler has made no ResourceClaim for the pod");
            return;
        }
        DeviceChoice choice = DeviceChoice.of((Allocation) outcome, cache.vendors(), node, seen, loop.now())
                .with(start.annotations());
        new NodeRecheck(shared, steps, node, seen).run(() -> commit(choice), this::refuse, this::retryOrFail);
    }

    private void commit(DeviceChoice choice) {
        if (choice.nodeLock() != null) {
            new NodeLockWrite(
                            shared,
                            steps,
                            request,
                            choice.nodeLock(),
                            version,
                            () -> postBinding(choice),
                            this::readPod)
                    .run();
        } else {
            postBinding(choice);
        }
    }

    /** Step 8. */
    private void postBinding(DeviceChoice choice) {
        chosen = choice.allocation();
        MetadataPatch binding =
                MetadataPatch.of(request.pod(), request.uid()).at(version).annotate(choice.annotations());
        steps.send(
                Telemetry.WaitCause.API,
                () -> cluster.bind(binding, request.node()),
                done -> succeed(),
                this::afterBindingFailed);
    }

    /** A conflict may mean that the pod is bound, and so may a lost reply. */
    private void afterBindingFailed(ApiException failure) {
        if (failure.isConflict() || failure.isRetryable()) {
            steps.later(failure, this::readPod);
        } else {
            fail(failure.getMessage());
        }
    }

    /** Ends the attempt if the pod, as seen, is not one to bind. */
    private boolean isOver(PodInfo seen) {
        PodFacts facts = seen.facts();
        if (!facts.uid().equals(request.uid())) {
            fail(request.pod() + " has another UID than the scheduler's; it was deleted and made again");
        } else if (facts.node().equals(request.node())) {
            succeed();
        } else if (facts.bound()) {
            fail(request.pod() + " is already bound to node " + facts.node());
        } else if (facts.deleting() || facts.phase() == PodFacts.PodPhase.FINISHED) {
            fail(request.pod() + " has ended or is being deleted");
        } else if (!seen.fault().isEmpty()) {
            refuse(Refusal.never(Reason.INVALID_POD, "", seen.fault()));
        }
        return steps.ended();
    }

    private void refuse(Refusal refusal) {
        shared.telemetry().refused(refusal.reason(), 1);
        fail(RefusalMessages.of(refusal));
    }

    private void retryOrFail(ApiException failure) {
        steps.retryOrFail(failure, this::readPod);
    }
}
