package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.evaluate.MovePlan;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Hands moves to the serving replicas, one node's at a time, and follows them. It evicts nothing itself: it records each
 * {@link RoomPlan} on its node, and the replicas carry it out.
 */
final class MoveRunner {
    private static final Duration POLL = Duration.ofMillis(500);
    /** The replicas wait 2 minutes for a replacement, and as long again for the next pod's budget, before they give a plan up. */
    private static final Duration NOBODY_SERVES_AFTER = Duration.ofMinutes(5);

    private static final Duration SAY_WAITING_AFTER = Duration.ofSeconds(20);

    private final KubeClient client;
    private final FactsReader facts;
    private final MoveOutcomes outcomes;
    private final PrintWriter out;
    private int begun;
    private @Nullable RoomPlan recorded;
    private boolean stopped;

    MoveRunner(ClusterSession session, PrintWriter out) {
        if (!(session.reader() instanceof KubeClient live)) {
            throw new BadInput("a cluster file cannot be changed; leave out --cluster-file, or only plan");
        }
        this.client = live;
        this.facts = session.vendors().facts();
        this.outcomes = new MoveOutcomes(live, facts);
        this.out = out;
    }

    /** The replicas finish the moves that a killed run had recorded, and a new plan must start from their result. */
    void awaitEarlierMoves() {
        List<RoomPlan> earlier = new ArrayList<>();
        client.list(WatchSource.NODES, node -> planOn(node).ifPresent(earlier::add));
        for (RoomPlan plan : earlier) {
            report("waiting for earlier moves off " + plan.node());
            await(plan, victim -> {});
        }
    }

    /** Returns whether every move was made. The first that fails ends the run, since the later ones count on it. */
    boolean run(MovePlan plan, RoomPlan.PlanCause cause, @Nullable PodFacts waiting) {
        for (List<MovePlan.PodMove> run : plan.runs()) {
            String node = run.get(0).from();
            List<PodFacts> pods =
                    outcomes.podsIn(run.stream().map(move -> move.pod().facts().namespace()));
            List<RoomPlan.Victim> victims =
                    run.stream().map(move -> move.victim(pods.stream())).toList();
            if (!carryOut(
                    node,
                    cause,
                    plan.completesRoom(run) ? waiting : null,
                    victims,
                    plan.moves().size())) {
                return false;
            }
        }
        return true;
    }

    /** For pods that have nowhere to go, or nothing to replace them. */
    boolean evict(String node, List<PodFacts> pods) {
        begun = 0;
        return carryOut(
                node,
                RoomPlan.PlanCause.DRAIN,
                null,
                pods.stream()
                        .map(pod -> new RoomPlan.Victim(RoomPlan.PodIdentity.of(pod), null))
                        .toList(),
                pods.size());
    }

    /** Writes the node as {@code change} says, anew for as long as someone else changes it first. */
    void patchNode(String name, Function<NodeFacts, MetadataPatch> change) {
        while (true) {
            try {
                MetadataPatch patch = change.apply(facts.node(ApiException.await(client.get(ObjectRef.node(name)))));
                if (!patch.isEmpty()) {
                    ApiException.await(client.patch(patch));
                }
                return;
            } catch (ApiException e) {
                if (!e.isConflict()) {
                    throw e;
                }
            }
        }
    }

    private boolean carryOut(
            String node,
            RoomPlan.PlanCause cause,
            @Nullable PodFacts waiting,
            List<RoomPlan.Victim> victims,
            int total) {
        Thread onInterrupt = new Thread(this::stop);
        Runtime.getRuntime().addShutdownHook(onInterrupt);
        try {
            RoomPlan plan = record(node, cause, waiting, victims);
            await(
                    plan,
                    victim -> report("[" + ++begun + "/" + total + "] evicted "
                            + victim.pod().ref().key() + " from " + node));
            return outcomes.report(plan, this::report);
        } finally {
            try {
                Runtime.getRuntime().removeShutdownHook(onInterrupt);
            } catch (IllegalStateException stopping) {
                // The hook is running, and the process ends with it.
            }
        }
    }

    private synchronized RoomPlan record(
            String name, RoomPlan.PlanCause cause, @Nullable PodFacts waiting, List<RoomPlan.Victim> victims) {
        patchNode(name, node -> {
            if (stopped || RoomPlan.of(node).isPresent()) {
                throw new BadInput("other moves off " + node.ref() + " are under way; run the command again");
            }
            RoomPlan plan = RoomPlan.moves(node, cause, waiting, victims, Instant.now());
            recorded = plan;
            return node.patch().annotate(Map.of(RoomPlan.KEY, plan.text()));
        });
        return requireNonNull(recorded);
    }

    private synchronized void stop() {
        stopped = true;
        if (recorded != null) {
            takeBack(recorded);
        }
        report("stopped; a pod that was evicted still goes to its place. Run the command again to go on");
    }

    /** Leaves only the moves that have begun. */
    private void takeBack(RoomPlan plan) {
        List<RoomPlan.Victim> evicted = plan.victims().stream()
                .filter(victim -> !MoveOutcomes.isRunning(outcomes.find(victim)))
                .toList();
        patchNode(
                plan.node(),
                node -> !RoomPlan.of(node).equals(Optional.of(plan))
                        ? node.patch()
                        : evicted.isEmpty()
                                ? node.patch().remove(Set.of(RoomPlan.KEY))
                                : node.patch()
                                        .annotate(Map.of(
                                                RoomPlan.KEY,
                                                plan.withOnly(evicted).text())));
    }

    private void await(RoomPlan plan, Consumer<RoomPlan.Victim> onEvicted) {
        Deque<RoomPlan.Victim> running = new ArrayDeque<>(plan.victims());
        Optional<RoomPlan.Victim> last = Optional.empty();
        Instant progress = Instant.now();
        Instant said = progress;
        for (boolean open = true; open; ) {
            LockSupport.parkNanos(POLL.toNanos());
            open = client.find(ObjectRef.node(plan.node()))
                    .flatMap(this::planOn)
                    .filter(now -> now.at() == plan.at())
                    .isPresent();
            while (!running.isEmpty() && !MoveOutcomes.isRunning(outcomes.find(running.getFirst()))) {
                last = Optional.of(running.removeFirst());
                last.ifPresent(onEvicted);
                progress = Instant.now();
                said = progress;
            }
            boolean ending = last.flatMap(outcomes::find).isPresent();
            if (open && said.plus(SAY_WAITING_AFTER).isBefore(Instant.now())) {
                said = Instant.now();
                report(
                        ending
                                ? "waiting for the evicted pod to end"
                                : last.isEmpty()
                                        ? "waiting for Berth to evict: a disruption budget may be in the way, or no replica is running"
                                        : "waiting for a replacement to be placed, or for a disruption budget");
            }
            if (ending) {
                progress = Instant.now();
            } else if (open && progress.plus(NOBODY_SERVES_AFTER).isBefore(Instant.now())) {
                patchNode(plan.node(), node -> node.patch().remove(Set.of(RoomPlan.KEY)));
                throw new ApiException(
                        ApiException.NO_REPLY,
                        "no replica of Berth carries out the moves off " + plan.node()
                                + ", so they were taken back; run berth doctor");
            }
        }
    }

    private Optional<RoomPlan> planOn(JsonNode node) {
        return node.at("/metadata/annotations").has(RoomPlan.KEY) ? RoomPlan.of(facts.node(node)) : Optional.empty();
    }

    private void report(String line) {
        out.println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + Text.line(line, 1_000));
        out.flush();
    }
}
