package io.gpuberth.bind;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.Loop;
import io.gpuberth.cluster.Patch;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.vendor.Intent;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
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
    /** A bind makes up to five, and waits for its watch. */
    private static final int REQUESTS_ALLOWED_FOR = 8;

    record Shared(
            Cluster cluster,
            Loop loop,
            Inventory inventory,
            Rivals rivals,
            RequestQueue requests,
            Telemetry telemetry,
            RandomGenerator random) {}

    interface Owner {
        /** The pod wants devices, and should count against the node from now. */
        void queued(Attempt attempt, KnownPod pod);

        void ended(Attempt attempt, @Nullable KnownPod pod, String error);
    }

    private final Cluster cluster;
    private final Loop loop;
    private final Inventory inventory;
    private final Shared shared;
    private final BindRequest request;
    private final long began;
    private final long nanosAllowed;
    private final Owner owner;
    private final Steps steps;
    private final Set<Intent> written = new HashSet<>();
    private @Nullable KnownPod pod;
    private long version;
    private long mustSee;
    private boolean waitsForQuota;
    private Allocation chosen = Allocation.NONE;

    Attempt(Shared shared, BindRequest request, long number, long began, long nanosAllowed, Owner owner) {
        this.shared = shared;
        this.cluster = shared.cluster();
        this.loop = shared.loop();
        this.inventory = shared.inventory();
        this.request = request;
        this.began = began;
        this.nanosAllowed = nanosAllowed;
        this.owner = owner;
        this.steps = new Steps(shared, request.pod().namespace(), number, this::fail);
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
        KnownPod known = inventory.pod(request.pod(), request.uid());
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
            new Withdrawal(shared, request, written).run(boundHere -> owner.ended(this, pod, boundHere ? "" : error));
        }
    }

    private void succeed() {
        steps.end();
        owner.ended(this, pod, "");
    }

    private void readPod() {
        steps.send(
                Telemetry.Wait.API,
                () -> cluster.get(request.pod()),
                read -> startWith(inventory.vendors().pod(read)),
                this::retryOrFail);
    }

    private void startWith(KnownPod known) {
        if (isOver(known)) {
            return;
        }
        if (!known.managed()) {
            steps.send(
                    Telemetry.Wait.API,
                    () -> cluster.bind(known.facts().patch(), request.node()),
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
            steps.watch();
            return;
        }
        writeIntent(known);
    }

    /** Step 1. */
    private void writeIntent(KnownPod known) {
        Intent intent =
                Intent.fresh(request.node(), request.uid(), shared.random().nextLong());
        IntentWrite write = new IntentWrite(request, intent, needsFinalizer(known, inventory.view(request.node())));
        steps.send(
                Telemetry.Wait.API,
                () -> {
                    written.add(intent);
                    return cluster.patch(write.patch());
                },
                patched -> {
                    version = Ref.version(patched);
                    mustSee = version;
                    steps.watch();
                    write.fault(inventory.vendors().facts().podAsStored(patched))
                            .ifPresentOrElse(this::fail, this::advance);
                },
                this::retryOrFail);
    }

    private boolean needsFinalizer(KnownPod known, @Nullable NodeView node) {
        return node != null
                && !inventory.vendors().lanes(known.demand(), node.idle()).isEmpty();
    }

    /** Steps 2 to 6. Nothing is decided before the view shows every write up to R. */
    private void advance() {
        if (!inventory.reached(mustSee)) {
            inventory.watches().unready().ifPresentOrElse(this::fail, () -> steps.waitFor(Telemetry.Wait.WATCH));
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
        if (!seen.facts().hasFinalizer() && needsFinalizer(seen, node)) {
            // The node was unknown, or ran another plugin, when the intent was written.
            writeIntent(seen);
        } else {
            awaitTurn(node, seen);
        }
    }

    private void awaitTurn(NodeView node, KnownPod seen) {
        Set<String> lanes = inventory.lanes(seen, node);
        Refusal closed = node.lanes().refusal(seen.demand(), lanes, loop.nanos());
        Optional<KnownPod> rival = shared.rivals().onNode(seen, request.node());
        waitsForQuota = false;
        if (closed != null) {
            refuse(closed);
        } else if (rival.isPresent()) {
            waitFor(rival.get());
        } else if (node.lanes().occupied(lanes)) {
            steps.waitFor(Telemetry.Wait.HAND_OFF);
        } else {
            rival = shared.rivals().underQuota(seen);
            waitsForQuota = rival.isPresent();
            rival.ifPresentOrElse(this::waitFor, () -> choose(node, seen));
        }
    }

    private void waitFor(KnownPod rival) {
        steps.waitFor(Telemetry.Wait.RIVAL);
        shared.rivals().pressOn(rival);
    }

    /** Two calls for one pod would overwrite each other's intent for ever, so the overwritten one gives way. */
    private void afterLosingVersion(KnownPod seen) {
        Optional<Intent> other = othersIntent(seen);
        if (other.isEmpty()) {
            writeIntent(seen);
        } else if (other.get().node().equals(request.node())) {
            waitFor(seen);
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
        new PartitionCheck(shared, steps, node, seen.demand())
                .run(() -> commit(choice), this::refuse, this::retryOrFail);
    }

    private void commit(Choice choice) {
        if (choice.locksNode()) {
            new Locking(shared, steps, request, version, () -> postBinding(choice), this::readPod).run();
        } else {
            postBinding(choice);
        }
    }

    /** Step 8. */
    private void postBinding(Choice choice) {
        chosen = choice.allocation();
        Patch binding = Patch.of(request.pod(), request.uid()).at(version).annotate(choice.annotations());
        steps.send(
                Telemetry.Wait.API,
                () -> cluster.bind(binding, request.node()),
                done -> succeed(),
                this::afterBindingFailed);
    }

    /** A conflict may mean that the pod is bound, and so may a lost reply. */
    private void afterBindingFailed(ApiException failure) {
        if (failure.isConflict() || failure.isPassing()) {
            steps.later(failure, this::readPod);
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
        return steps.ended();
    }

    private void refuse(Refusal refusal) {
        shared.telemetry().refused(refusal.reason(), 1);
        fail(Messages.of(refusal));
    }

    private void retryOrFail(ApiException failure) {
        steps.retryOrFail(failure, this::readPod);
    }
}
