package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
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
import io.gpuberth.scheduler.upkeep.PlanEvents;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Hands moves to the serving replicas, one node's at a time, and follows them. It evicts nothing itself: it records each
 * {@link RoomPlan} on its node, and the replicas carry it out.
 */
final class MoveRunner {
    private static final Duration POLL = Duration.ofMillis(500);
    /** The replicas give a blocked plan up well before this. */
    private static final Duration NOBODY_SERVES_AFTER = Duration.ofMinutes(3);

    private final KubeClient client;
    private final FactsReader facts;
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
                    podsIn(run.stream().map(move -> move.pod().facts().namespace()));
            List<RoomPlan.Victim> victims =
                    run.stream().map(move -> move.victim(pods.stream())).toList();
            if (!carryOut(
                    node,
                    cause,
                    node.equals(plan.roomOn()) ? waiting : null,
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
            return reportResult(plan);
        } finally {
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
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
                .filter(victim -> !isRunning(find(victim)))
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
        for (boolean open = true; open; ) {
            LockSupport.parkNanos(POLL.toNanos());
            open = client.find(ObjectRef.node(plan.node()))
                    .flatMap(this::planOn)
                    .filter(now -> now.at() == plan.at())
                    .isPresent();
            while (!running.isEmpty() && !isRunning(find(running.getFirst()))) {
                last = Optional.of(running.removeFirst());
                last.ifPresent(onEvicted);
                progress = Instant.now();
            }
            if (last.flatMap(this::find).isPresent()) {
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

    /** Says where each pod went, from the cluster itself. */
    private boolean reportResult(RoomPlan plan) {
        List<PodFacts> pods = new ArrayList<>(
                podsIn(plan.victims().stream().map(victim -> victim.pod().namespace())));
        pods.sort(Comparator.comparingLong(PodFacts::created));
        boolean complete = true;
        for (RoomPlan.Victim victim : plan.victims()) {
            String name = victim.pod().ref().key();
            RoomPlan.Replacement expected = victim.replacement();
            if (isRunning(find(victim))) {
                report(name + " was not moved");
                complete = false;
            } else if (expected != null) {
                Optional<PodFacts> replacement = pods.stream()
                        .filter(pod -> pod.bound() && expected.matches(pod))
                        .min(Comparator.comparing(pod -> !pod.node().equals(expected.node())));
                replacement.ifPresent(pods::remove);
                report(replacement
                        .map(pod -> name + " is replaced by " + pod.name() + " on " + pod.node()
                                + (pod.node().equals(expected.node())
                                        ? ""
                                        : ", though " + expected.node() + " was planned"))
                        .orElse(name + " has no replacement on a node yet"));
                complete &= replacement.isPresent();
            }
        }
        RoomPlan.PodIdentity waiting = plan.waiting();
        if (waiting != null) {
            String node = client.find(waiting.ref())
                    .map(pod -> facts.podAsStored(pod).node())
                    .orElse("");
            report(waiting.ref().key() + (node.isEmpty() ? " has no node yet" : " is on " + node));
            complete &= !node.isEmpty();
        }
        if (!complete) {
            report(whyAbandoned(plan));
        }
        return complete;
    }

    private String whyAbandoned(RoomPlan plan) {
        List<JsonNode> events = new ArrayList<>();
        try {
            client.list(
                    WatchSource.of("Event", "default")
                            .withFields("reason=" + PlanEvents.ABANDONED + ",involvedObject.uid=" + plan.uid()),
                    events::add);
        } catch (ApiException e) {
            return "the Events of node " + plan.node() + " say why (" + e.getMessage() + ")";
        }
        return events.stream()
                .max(Comparator.comparingLong(ObjectRef::version))
                .map(event -> "Berth last said: " + Json.text(event.path("message")))
                .orElse("the moves off " + plan.node() + " were no longer needed, or were taken back");
    }

    private List<PodFacts> podsIn(Stream<String> namespaces) {
        List<PodFacts> pods = new ArrayList<>();
        namespaces
                .distinct()
                .forEach(namespace ->
                        client.list(WatchSource.of("Pod", namespace), pod -> pods.add(facts.podAsStored(pod))));
        return pods;
    }

    private Optional<PodFacts> find(RoomPlan.Victim victim) {
        return client.find(victim.pod().ref())
                .map(facts::podAsStored)
                .filter(pod -> pod.uid().equals(victim.pod().uid()) && pod.phase() != PodFacts.PodPhase.FINISHED);
    }

    private static boolean isRunning(Optional<PodFacts> pod) {
        return pod.filter(found -> !found.deleting()).isPresent();
    }

    private Optional<RoomPlan> planOn(JsonNode node) {
        return node.at("/metadata/annotations").has(RoomPlan.KEY) ? RoomPlan.of(facts.node(node)) : Optional.empty();
    }

    private void report(String line) {
        out.println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + Text.line(line, 1_000));
        out.flush();
    }
}
