package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.model.amd.Move;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.RunTimers;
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
final class RepartitionRunner {
    /**
     * How a run ended, and whether this runner wrote that.
     *
     * @param step null if the run's record is gone, or is another run's
     */
    record RunEnd(Run.@Nullable Step step, String text, boolean recordedHere) {}

    private final AmdNodeClient nodeClient;
    private final Procedure procedure;
    private final Clock clock;
    private final String node;
    private final String id;
    private final Consumer<String> progress;
    private final Set<String> refused = new HashSet<>();
    private final RunTimers timers;
    private String lastReported = "";
    private String evictionTrouble = "";

    RepartitionRunner(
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
        this.timers = new RunTimers(clock.instant());
    }

    /** Records a new run on the node as it was read, and returns its id. Of two at once, one meets a conflict. */
    static String begin(AmdNodeClient nodeClient, LiveAmdNode node, Procedure.Goal goal, Clock clock) {
        // A missing right should show now, and not once the node is drained.
        nodeClient.dcmEvents(node);
        String id = UUID.randomUUID().toString();
        write(nodeClient, node, Procedure.begin(id, goal, node.amd(), node.dcmTaint(), now(clock)));
        return id;
    }

    /** Moves until the run has to wait or has ended. */
    Optional<RunEnd> advance() {
        try {
            return moveWhilePossible();
        } catch (BadInput gone) {
            return Optional.of(new RunEnd(null, gone.getMessage(), false));
        } catch (ApiException e) {
            if (e.isConflict()) {
                return Optional.empty();
            }
            // The end of a run cannot be recorded without the API server, so an outage has its own limit.
            Duration outageLimit = procedure.limit().multipliedBy(2);
            if (!e.isRetryable() || timers.inStep(clock.instant()).compareTo(outageLimit) > 0) {
                throw e;
            }
            report("trying again: " + e.getMessage());
            return Optional.empty();
        }
    }

    private Optional<RunEnd> moveWhilePossible() {
        while (true) {
            LiveAmdNode live = nodeClient.node(node);
            Run run = live.amd().run();
            if (run == null || !run.id().equals(id)) {
                String why =
                        run == null ? "the run's record was removed" : "another run took over, to " + run.profile();
                return Optional.of(new RunEnd(null, why, false));
            }
            if (!run.step().isActive()) {
                return Optional.of(ending(run, live, false));
            }
            Sight sight = observe(live, run.step());
            if (timers.see(run.step(), sight.reports(), clock.instant())) {
                evictionTrouble = "";
                report(RunMessages.entering(run));
            }
            Move move = procedure.next(run, sight, timers.waited(clock.instant()), now(clock));
            if (move instanceof Move.Wait wait) {
                evict(wait.evict());
                report("waiting for " + wait.awaited());
                return Optional.empty();
            }
            if (!(move instanceof Move.Write write)) {
                nodeClient.patch(live, NodePatch.withdrawal(live));
                return Optional.of(new RunEnd(null, "the cap on nodes in flight is reached", true));
            }
            Run next = withEvictionTrouble(write.run());
            write(nodeClient, live, new Move.Write(next, write.labels()));
            if (!next.step().isActive()) {
                return Optional.of(ending(next, live, true));
            }
        }
    }

    private Sight observe(LiveAmdNode live, Run.Step at) {
        List<LivePod> pods = switch (at) {
            case DRAINING, TAINTED -> nodeClient.podsOnOrBoundFor(node);
            case VERIFYING -> nodeClient.podsOn(node);
            default -> List.of();
        };
        DcmEvents events =
                at == Run.Step.TAINTED || at == Run.Step.PARTITIONING ? nodeClient.dcmEvents(live) : DcmEvents.NONE;
        List<LiveAmdNode> others = at == Run.Step.CLAIMED ? nodeClient.nodes(AmdKeys.REPARTITIONING) : List.of();
        return new Sight(
                live.amd(),
                live.dcmTaint(),
                pods.stream().map(LivePod::tenant).toList(),
                events.reports(),
                events.version(),
                others.stream()
                        .map(LiveAmdNode::amd)
                        .filter(other -> !other.name().equals(node) && OnDemand.isInFlight(other))
                        .toList());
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

    private Run withEvictionTrouble(Run run) {
        return run.step().isActive() || evictionTrouble.isEmpty()
                ? run
                : run.noting(run.note() + "; " + evictionTrouble);
    }

    private void report(String line) {
        if (!line.equals(lastReported)) {
            lastReported = line;
            progress.accept(line);
        }
    }

    private static void write(AmdNodeClient nodeClient, LiveAmdNode node, Move.Write write) {
        nodeClient.patch(node, NodePatch.of(node, write));
        RunMessages.event(write.run(), node).ifPresent(nodeClient::record);
    }

    private static RunEnd ending(Run run, LiveAmdNode node, boolean byUs) {
        return new RunEnd(run.step(), RunMessages.ending(run, node.amd()), byUs);
    }

    /** A taint's time has no fraction. */
    private static Instant now(Clock clock) {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS);
    }
}
