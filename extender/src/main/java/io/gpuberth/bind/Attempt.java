package io.gpuberth.bind;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Loop;
import io.gpuberth.cluster.Patch;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.input.BadInput;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import io.gpuberth.vendor.NodeLock;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One call of bind. On the loop only.
 *
 * <pre>
 *   write intent --> wait: watch, rivals, hand-off --> choose --> [lock the node] --> post the Binding --> done
 *        ^              |                                             |                    |
 *        '--------------'---------- the pod is no longer at R --------'--------------------'
 *
 *   any step --- refusal, deadline ---> withdraw the intent --> done
 * </pre>
 *
 * R, the version that writing the intent gave the pod, is never refreshed. The Binding carries it, so whoever writes to
 * the pod in between, to fence it or for any other reason, makes the Binding fail.
 */
final class Attempt {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(50);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    record Shared(
            Cluster cluster,
            Loop loop,
            Inventory inventory,
            Rivals rivals,
            Telemetry telemetry,
            RandomGenerator random) {}

    interface Owner {
        /** The pod wants devices, and should count against the node from now. */
        void queued(Attempt attempt, KnownPod pod);

        void ended(Attempt attempt, @Nullable KnownPod pod, String error);
    }

    private enum Phase {
        REQUESTING,
        WAITING,
        ENDING
    }

    private final Cluster cluster;
    private final Loop loop;
    private final Inventory inventory;
    private final Shared shared;
    private final BindRequest request;
    private final long deadline;
    private final Owner owner;
    private final Waits waits;
    private final Set<Intent> written = new HashSet<>();
    private Phase phase = Phase.REQUESTING;
    private @Nullable KnownPod pod;
    private long version;
    private long mustSee;
    private Duration pause = FIRST_PAUSE;
    private String lastFault = "";
    private Allocation chosen = Allocation.NONE;

    Attempt(Shared shared, BindRequest request, long deadline, Owner owner) {
        this.shared = shared;
        this.cluster = shared.cluster();
        this.loop = shared.loop();
        this.inventory = shared.inventory();
        this.request = request;
        this.deadline = deadline;
        this.owner = owner;
        this.waits = new Waits(loop, shared.telemetry());
    }

    BindRequest request() {
        return request;
    }

    String devices() {
        return chosen.grants().stream().map(Grant::device).distinct().collect(Collectors.joining(","));
    }

    /** Whether the pod carries an intent of this attempt's, which is still running. */
    boolean wrote(PodFacts seen) {
        return phase != Phase.ENDING
                && Intent.of(seen).filter(written::contains).isPresent();
    }

    void start() {
        KnownPod known = inventory.pod(request.pod(), request.uid());
        if (known == null) {
            readPod();
        } else {
            startWith(known);
        }
    }

    void wake() {
        if (phase != Phase.ENDING && loop.nanos() - deadline >= 0) {
            fail("timed out waiting for " + waits.describe()
                    + (lastFault.isEmpty() ? "" : "; last fault: " + lastFault));
        } else if (phase == Phase.WAITING) {
            advance();
        }
    }

    /** Step 9. */
    void fail(String error) {
        if (phase != Phase.ENDING) {
            phase = Phase.ENDING;
            waits.end();
            new Withdrawal(shared, request, written).run(boundHere -> owner.ended(this, pod, boundHere ? "" : error));
        }
    }

    private void succeed() {
        phase = Phase.ENDING;
        waits.end();
        owner.ended(this, pod, "");
    }

    private void readPod() {
        send(
                Telemetry.Wait.API,
                cluster.get(request.pod()),
                read -> startWith(inventory.vendors().pod(read)),
                this::retryOrFail);
    }

    private void startWith(KnownPod known) {
        if (isOver(known)) {
            return;
        }
        if (!known.managed()) {
            send(
                    Telemetry.Wait.API,
                    cluster.bind(known.facts().patch(), request.node()),
                    done -> succeed(),
                    this::afterBindingFailed);
            return;
        }
        if (pod == null) {
            pod = known;
            owner.queued(this, known);
        } else if (othersIntent(known).isPresent()) {
            // With no R of its own, it can only follow the other call.
            version = 0;
            mustSee = known.facts().version();
            phase = Phase.WAITING;
            return;
        }
        writeIntent();
    }

    /** Step 1. */
    private void writeIntent() {
        Intent intent =
                Intent.fresh(request.node(), request.uid(), shared.random().nextLong());
        written.add(intent);
        Patch patch = Patch.of(request.pod(), request.uid()).annotate(Map.of(Intent.KEY, intent.text()));
        send(
                Telemetry.Wait.API,
                cluster.patch(patch),
                patched -> {
                    version = Ref.version(patched);
                    mustSee = version;
                    phase = Phase.WAITING;
                    advance();
                },
                this::retryOrFail);
    }

    /** Steps 2 to 6. Nothing is decided before the view shows every write up to R. */
    private void advance() {
        if (!inventory.reached(mustSee)) {
            inventory.watches().unready().ifPresentOrElse(this::fail, () -> waits.enter(Telemetry.Wait.WATCH));
            return;
        }
        KnownPod seen = inventory.pod(request.pod(), request.uid());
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
        NodeView node = inventory.view(request.node());
        if (node == null) {
            refuse(Refusal.never(Reason.UNKNOWN_NODE, ""));
            return;
        }
        Set<String> lanes = inventory.vendors().lanes(seen.demand(), node.idle());
        Optional<KnownPod> rival = shared.rivals().first(seen, request.node());
        if (node.lanes().stalled(lanes, loop.nanos())) {
            refuse(Refusal.never(Reason.HAND_OFF_STALLED, ""));
        } else if (rival.isPresent()) {
            waits.enter(Telemetry.Wait.RIVAL);
            shared.rivals().pressOn(rival.get());
        } else if (node.lanes().occupied(lanes)) {
            waits.enter(Telemetry.Wait.HAND_OFF);
        } else {
            choose(node, seen);
        }
    }

    /** Two calls for one pod would overwrite each other's intent for ever, so the overwritten one gives way. */
    private void afterLosingVersion(KnownPod seen) {
        Optional<Intent> other = othersIntent(seen);
        if (other.isEmpty()) {
            writeIntent();
        } else if (other.get().node().equals(request.node())) {
            waits.enter(Telemetry.Wait.RIVAL);
            shared.rivals().pressOn(seen);
        } else {
            fail("a later bind of " + request.pod() + " has chosen another node");
        }
    }

    private Optional<Intent> othersIntent(KnownPod seen) {
        return Intent.of(seen.facts()).filter(intent -> !written.contains(intent));
    }

    private void choose(NodeView node, KnownPod seen) {
        Outcome outcome = Choice.choose(inventory, node, seen);
        if (outcome instanceof Refusal refusal) {
            refuse(refusal);
            return;
        }
        Choice choice = Choice.of((Allocation) outcome, inventory.vendors(), node, seen, loop.now());
        if (choice.locksNode()) {
            lockNode(choice);
        } else {
            postBinding(choice);
        }
    }

    /**
     * Step 7. The Node is read before the pod: if a rival fences this bind after that, it also changes the Node, and
     * this write cannot replace its lock.
     */
    private void lockNode(Choice choice) {
        send(
                Telemetry.Wait.NODE_LOCK,
                cluster.get(Ref.node(request.node())),
                read -> {
                    Patch node = inventory.vendors().facts().node(read).patch();
                    send(
                            Telemetry.Wait.NODE_LOCK,
                            cluster.get(request.pod()),
                            current -> {
                                if (Ref.version(current) != version) {
                                    readPod();
                                    return;
                                }
                                String nonce = Long.toHexString(shared.random().nextLong());
                                send(
                                        Telemetry.Wait.NODE_LOCK,
                                        cluster.patch(
                                                node.annotate(NodeLock.annotations(request.pod(), loop.now(), nonce))),
                                        locked -> postBinding(choice),
                                        failure -> afterLockFailed(choice, failure));
                            },
                            failure -> afterLockFailed(choice, failure));
                },
                failure -> afterLockFailed(choice, failure));
    }

    private void afterLockFailed(Choice choice, ApiException failure) {
        if (failure.isConflict()) {
            lockNode(choice);
        } else {
            retryOrFail(failure, () -> lockNode(choice));
        }
    }

    /** Step 8. */
    private void postBinding(Choice choice) {
        chosen = choice.allocation();
        Patch binding = Patch.of(request.pod(), request.uid()).at(version).annotate(choice.annotations());
        send(Telemetry.Wait.API, cluster.bind(binding, request.node()), done -> succeed(), this::afterBindingFailed);
    }

    /** A conflict may mean that the pod is bound, and so may a lost reply. */
    private void afterBindingFailed(ApiException failure) {
        if (failure.isConflict() || failure.isPassing()) {
            later(failure, this::readPod);
        } else {
            fail(failure.getMessage());
        }
    }

    /** Ends the attempt if the pod, as seen, is not one to bind. */
    private boolean isOver(KnownPod seen) {
        PodFacts facts = seen.facts();
        if (!facts.uid().equals(request.uid())) {
            fail(request.pod() + " has another UID than the scheduler's; it was deleted and made again");
        } else if (facts.node().equals(request.node())) {
            succeed();
        } else if (facts.bound()) {
            fail(request.pod() + " is already bound to node " + facts.node());
        } else if (facts.deleting() || facts.phase() == PodFacts.Phase.FINISHED) {
            fail(request.pod() + " has ended or is being deleted");
        } else if (!seen.fault().isEmpty()) {
            refuse(Refusal.never(Reason.INVALID_POD, "", seen.fault()));
        }
        return phase == Phase.ENDING;
    }

    private void refuse(Refusal refusal) {
        shared.telemetry().refused(refusal.reason(), 1);
        fail(Messages.of(refusal));
    }

    private void retryOrFail(ApiException failure) {
        retryOrFail(failure, this::readPod);
    }

    private void retryOrFail(ApiException failure, Runnable step) {
        if (failure.isPassing()) {
            later(failure, step);
        } else {
            fail(failure.getMessage());
        }
    }

    private void later(ApiException failure, Runnable step) {
        lastFault = failure.getMessage();
        loop.schedule(pause, () -> {
            if (phase != Phase.ENDING) {
                step.run();
            }
        });
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }

    private <T> void send(
            Telemetry.Wait cause, CompletableFuture<T> reply, Consumer<? super T> done, Consumer<ApiException> failed) {
        phase = Phase.REQUESTING;
        waits.enter(cause);
        loop.after(
                reply,
                result -> whileRunning(() -> done.accept(result)),
                failure -> whileRunning(() -> failed.accept(failure)));
    }

    private void whileRunning(Runnable step) {
        try {
            if (phase != Phase.ENDING) {
                step.run();
            }
        } catch (BadInput e) {
            fail(e.getMessage());
        }
    }
}
