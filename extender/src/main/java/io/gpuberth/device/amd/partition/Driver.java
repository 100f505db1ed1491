package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.EventList;
import io.fabric8.kubernetes.api.model.Pod;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.model.amd.Move;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Report;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.Sight;
import io.gpuberth.model.amd.Tenant;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries out {@link Procedure}'s moves for one run. It keeps only timers, so another can take its place at any time. */
final class Driver {
    /** How a run ended, and whether this driver wrote that. */
    record Ending(Result result, String text, boolean byUs) {}

    enum Result {
        DONE,
        ABANDONED,
        UNVERIFIED,
        FAILED,
        /** Its record is gone, or is another run's. */
        LOST
    }

    private final AmdNodeClient nodeClient;
    private final Procedure procedure;
    private final Clock clock;
    private final String node;
    private final String id;
    private final Consumer<String> progress;
    private final Set<String> refused = new HashSet<>();
    private Run.@Nullable Step step;
    private Instant stepSeen;
    private long report;
    private Instant reportSeen;
    private String lastSaid = "";
    private String evictionTrouble = "";

    Driver(
            AmdNodeClient nodeClient,
            Procedure procedure,
            Clock clock,
            String node,
            String id,
            Consumer<String> progress) {
        this.nodeClient = nodeClient;
        this.procedure = procedure;
        this.clock = clock;
        this.node = node;
        this.id = id;
        this.progress = progress;
        this.stepSeen = clock.instant();
        this.reportSeen = stepSeen;
    }

    /** Records a new run on the node as it was read, and returns its id. Of two at once, one meets a conflict. */
    static String begin(AmdNodeClient nodeClient, Machine node, Procedure.Goal goal, Clock clock) {
        // A missing right should show now, and not once the node is drained.
        nodeClient.dcmEvents(node);
        String id = UUID.randomUUID().toString();
        write(nodeClient, node, Procedure.begin(id, goal, node.amd(), node.taint(), now(clock)));
        return id;
    }

    /** Moves until the run has to wait or has ended. */
    Optional<Ending> advance() {
        try {
            return moveWhilePossible();
        } catch (BadInput gone) {
            return Optional.of(new Ending(Result.LOST, gone.getMessage(), false));
        } catch (ApiException e) {
            if (e.isConflict()) {
                return Optional.empty();
            }
            // The end of a run cannot be recorded without the API server, so an outage has its own limit.
            if (!e.isRetryable()
                    || Duration.between(stepSeen, clock.instant())
                                    .compareTo(procedure.limit().multipliedBy(2))
                            > 0) {
                throw e;
            }
            say("trying again: " + e.getMessage());
            return Optional.empty();
        }
    }

    private Optional<Ending> moveWhilePossible() {
        while (true) {
            Machine machine = nodeClient.node(node);
            Run run = machine.amd().run();
            if (run == null || !run.id().equals(id)) {
                String why =
                        run == null ? "the run's record was removed" : "another run took over, to " + run.profile();
                return Optional.of(new Ending(Result.LOST, why, false));
            }
            if (!run.step().isActive()) {
                return Optional.of(ending(run, machine, false));
            }
            Sight sight = look(machine, run.step());
            Move move = procedure.next(run, sight, waited(run, sight), now(clock));
            if (move instanceof Move.Wait wait) {
                evict(wait.evict());
                say("waiting for " + wait.awaited());
                return Optional.empty();
            }
            if (!(move instanceof Move.Write write)) {
                nodeClient.patch(machine, NodePatch.withdrawal(machine));
                return Optional.of(new Ending(Result.LOST, "the cap on nodes in flight is reached", true));
            }
            Run next = explained(write.run());
            write(nodeClient, machine, new Move.Write(next, write.labels()));
            if (!next.step().isActive()) {
                return Optional.of(ending(next, machine, true));
            }
        }
    }

    private Sight look(Machine machine, Run.Step at) {
        List<Pod> pods = switch (at) {
            case DRAINING, TAINTED -> nodeClient.podsOnOrBoundFor(node);
            case VERIFYING -> nodeClient.podsOn(node);
            default -> List.of();
        };
        EventList events = at == Run.Step.TAINTED || at == Run.Step.PARTITIONING ? nodeClient.dcmEvents(machine) : null;
        List<Machine> others = at == Run.Step.CLAIMED ? nodeClient.nodes(AmdKeys.REPARTITIONING) : List.of();
        return new Sight(
                machine.amd(),
                machine.taint(),
                pods.stream().map(Tenants::of).toList(),
                events == null ? List.of() : DcmEvents.about(node, events.getItems()),
                events == null ? 0 : Long.parseLong(events.getMetadata().getResourceVersion()),
                others.stream()
                        .map(Machine::amd)
                        .filter(other -> !other.name().equals(node) && OnDemand.isInFlight(other))
                        .toList());
    }

    /** Timers start when this driver first sees a thing, so a resumed step gets its full time and no clocks are compared. */
    private Procedure.Waited waited(Run run, Sight sight) {
        Instant now = clock.instant();
        if (run.step() != step) {
            step = run.step();
            stepSeen = now;
            evictionTrouble = "";
            say(Narration.entering(run));
        }
        long newest = sight.reports().stream().mapToLong(Report::version).max().orElse(0);
        if (newest != report) {
            report = newest;
            reportSeen = now;
        }
        return new Procedure.Waited(Duration.between(stepSeen, now), Duration.between(reportSeen, now));
    }

    private void evict(List<Tenant> pods) {
        evictionTrouble = "";
        for (Tenant pod : pods) {
            String trouble;
            try {
                trouble = nodeClient.evict(pod) ? "" : "a disruption budget refuses the eviction of " + pod.key();
            } catch (ApiException e) {
                // One pod under two budgets gives a 500, which must not keep the others from going.
                if (!e.isRetryable()) {
                    throw e;
                }
                trouble = "cannot evict " + pod.key() + ": " + e.getMessage();
            }
            if (trouble.isEmpty()) {
                progress.accept("evicted " + pod.key());
            } else {
                evictionTrouble = trouble;
                if (refused.add(pod.uid())) {
                    progress.accept(trouble);
                }
            }
        }
    }

    private Run explained(Run run) {
        return run.step().isActive() || evictionTrouble.isEmpty()
                ? run
                : run.noting(run.note() + "; " + evictionTrouble);
    }

    private void say(String line) {
        if (!line.equals(lastSaid)) {
            lastSaid = line;
            progress.accept(line);
        }
    }

    private static void write(AmdNodeClient nodeClient, Machine node, Move.Write write) {
        nodeClient.patch(node, NodePatch.of(node, write));
        Run run = write.run();
        switch (run.step()) {
            case DRAINING -> nodeClient.announce(node, false, "Repartitioning", Narration.beginning(run), run.since());
            case DONE ->
                nodeClient.announce(node, false, "Repartitioned", Narration.ending(run, node.amd()), run.since());
            case ABANDONED ->
                nodeClient.announce(node, true, "RepartitionAbandoned", Narration.ending(run, node.amd()), run.since());
            case FAILED, UNVERIFIED ->
                nodeClient.announce(node, true, "RepartitionFailed", Narration.ending(run, node.amd()), run.since());
            default -> {}
        }
    }

    private static Ending ending(Run run, Machine node, boolean byUs) {
        return new Ending(Result.valueOf(run.step().name()), Narration.ending(run, node.amd()), byUs);
    }

    /** A taint's time has no fraction. */
    private static Instant now(Clock clock) {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS);
    }
}
