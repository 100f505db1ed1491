package io.gpuberth.model.amd;

import io.gpuberth.model.amd.Move.Labels;
import io.gpuberth.model.amd.Run.Marks;
import io.gpuberth.model.amd.Run.Step;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The state machine of a repartition. From a {@link Run} and a {@link Sight} of its node, it decides the next
 * {@link Move}.
 *
 * <pre>
 * CLAIMED --> DRAINING --> TAINTED --> PARTITIONING --> VERIFYING --> DONE
 *    |           |            |              |              |
 * withdrawn      +-ABANDONED--+           FAILED        UNVERIFIED
 * </pre>
 *
 * <p>A run has no owner. Each move follows from what the cluster shows, and each write is guarded by the node's
 * version, so any number of processes may drive a run, and any of them may die. Nothing is written while DCM works,
 * since that can make DCM lose its own write.
 *
 * @param limit the longest wait in one step
 * @param maxNodes the most nodes that may be repartitioned at once; a run on demand withdraws beyond it
 */
public record Procedure(Duration limit, int maxNodes) {
    /** DCM sets its label just after its Event. If that write conflicts with ours, it stalls for 100 s. */
    private static final Duration LABEL_GRACE = Duration.ofSeconds(3);

    private static final int NAMES_SHOWN = 3;

    /** How long the caller has seen the present step, and the newest report. */
    public record Waited(Duration inStep, Duration sinceReport) {}

    /** What a run is to achieve. A revert is content with whole GPUs, even if no label names the profile. */
    public record Goal(Run.Origin origin, Profile profile, boolean revert, boolean dropLabel, String reason) {}

    /** Whether the node is already where the profile would take it. */
    public static boolean isAt(AmdNode node, Profile profile) {
        return node.state() == State.READY && node.profileName().equals(profile.name());
    }

    /** A new run. It takes over the taint of an unfinished one. */
    public static Move.Write begin(String id, Goal goal, AmdNode node, Sight.Taint taint, Instant now) {
        Run last = node.run();
        Marks marks =
                last == null || last.step() == Step.DONE || last.step() == Step.ABANDONED || node.state() == State.READY
                        ? Marks.NONE
                        : last.marks()
                                .withTaint(
                                        taint == Sight.Taint.OURS ? last.marks().taint() : null);
        Profile profile = goal.profile();
        Step first = goal.origin() == Run.Origin.DEMAND
                ? Step.CLAIMED
                : isAt(node, profile) ? Step.VERIFYING : Step.DRAINING;
        int gpus = node.gpus() > 0 ? node.gpus() : profile.statedGpus();
        return new Move.Write(
                new Run(id, goal.origin(), profile.name(), gpus, goal.dropLabel(), first, now, marks, goal.reason()),
                Labels.KEEP);
    }

    public Move next(Run run, Sight sight, Waited waited, Instant now) {
        Move move = switch (run.step()) {
            case CLAIMED -> claim(run, sight, now);
            case DRAINING -> drain(run, sight, now);
            case TAINTED -> ask(run, sight, now);
            case PARTITIONING -> follow(run, sight, waited, now);
            case VERIFYING -> verify(run, sight, now);
            case DONE, ABANDONED, UNVERIFIED, FAILED -> throw new IllegalArgumentException("the run has ended");
        };
        return move instanceof Move.Wait wait && waited.inStep().compareTo(limit) > 0
                ? giveUp(run, "timed out waiting for " + wait.awaited(), now)
                : move;
    }

    /**
     * The rivals were read after the claim was written. So of any runs that overlap, the last to claim sees all the
     * others, and the cap holds. Names only decide which of two claims yields.
     */
    private Move claim(Run run, Sight sight, Instant now) {
        if (sight.rivals().size() < maxNodes) {
            return new Move.Write(run.at(Step.DRAINING, now, run.marks()), Labels.KEEP);
        }
        long ahead = sight.rivals().stream()
                .filter(rival -> rival.run() == null
                        || rival.run().step() != Step.CLAIMED
                        || rival.name().compareTo(sight.node().name()) < 0)
                .count();
        return ahead >= maxNodes ? new Move.Withdraw() : Move.Wait.on("another claim to be withdrawn");
    }

    private static Move drain(Run run, Sight sight, Instant now) {
        Optional<Move> stop = interference(run, sight, now);
        if (stop.isPresent()) {
            return stop.get();
        }
        List<Tenant> inTheWay = those(
                sight,
                pod -> pod.usesGpu()
                        ? pod.fate() != Tenant.Fate.TAINTED_OFF
                        : pod.fate() == Tenant.Fate.EVICTED && !pod.leaving());
        if (!inTheWay.isEmpty()) {
            return clear(inTheWay);
        }
        Marks marks = run.marks();
        boolean plugin = marks.pluginSeen()
                || !those(sight, pod -> pod.kind() == Tenant.Kind.PLUGIN).isEmpty();
        Instant taint = sight.taint() == Sight.Taint.OURS ? marks.taint() : now;
        return new Move.Write(run.at(Step.TAINTED, now, new Marks(taint, marks.asked(), plugin, 0)), Labels.KEEP);
    }

    private static Move ask(Run run, Sight sight, Instant now) {
        if (sight.taint() == Sight.Taint.NONE) {
            return giveUp(run, "someone removed the amd-dcm taint", now);
        }
        Optional<Move> stop = interference(run, sight, now);
        if (stop.isPresent()) {
            return stop.get();
        }
        List<Tenant> inTheWay = those(
                sight,
                pod -> pod.usesGpu() || (pod.mustRestart() && pod.fate() == Tenant.Fate.TAINTED_OFF && !pod.leaving()));
        if (!inTheWay.isEmpty()) {
            return clear(inTheWay);
        }
        Marks marks = new Marks(run.marks().taint(), true, run.marks().pluginSeen(), sight.eventsVersion());
        // DCM acts on a change of the label, so the same value has to come off first.
        return sight.node().profileName().equals(run.profile())
                ? new Move.Write(run.at(Step.TAINTED, now, marks), Labels.CLEAR)
                : new Move.Write(run.at(Step.PARTITIONING, now, marks), Labels.ASK);
    }

    private static Optional<Move> interference(Run run, Sight sight, Instant now) {
        if (sight.taint() == Sight.Taint.FOREIGN) {
            return Optional.of(giveUp(run, "someone else set the amd-dcm taint", now));
        }
        List<Tenant> gpuPods = those(sight, Tenant::usesGpu);
        return run.origin() == Run.Origin.DEMAND && !gpuPods.isEmpty()
                ? Optional.of(giveUp(run, "the GPU pod " + gpuPods.get(0).key() + " reached the node first", now))
                : Optional.empty();
    }

    private static Move follow(Run run, Sight sight, Waited waited, Instant now) {
        if (!sight.node().profileName().equals(run.profile())) {
            return giveUp(run, "someone changed the node's profile label", now);
        }
        Report lastSuccess = null;
        Report ours = null;
        for (Report report : sight.reports()) {
            if (report.version() > run.marks().eventsAfter()) {
                lastSuccess = report.result() == Report.Result.SUCCEEDED ? report : lastSuccess;
                ours = report.profile().isEmpty() || report.profile().equals(run.profile()) ? report : ours;
            }
        }
        // A retry for the previous profile may end just after the label was set, and write its own success.
        boolean anothers = lastSuccess != null && !lastSuccess.equals(ours);
        AmdNode.Verdict verdict = sight.node().dcm().verdict();
        boolean reported = ours != null && ours.result() == Report.Result.SUCCEEDED;
        if ((verdict == AmdNode.Verdict.SUCCESS && !anothers)
                || (reported && waited.sinceReport().compareTo(LABEL_GRACE) >= 0)) {
            return new Move.Write(run.at(Step.VERIFYING, now, run.marks().withTaint(null)), Labels.CONFIRM);
        }
        if (ours != null) {
            return switch (ours.result()) {
                case FAILED -> giveUp(run, "DCM failed: " + ours.text(), now);
                case RETRYING -> Move.Wait.on("DCM, which is trying again: " + ours.text());
                case SUCCEEDED -> Move.Wait.on("DCM's state label");
            };
        }
        return Move.Wait.on(
                switch (verdict) {
                    case FAILURE -> "DCM, which reports a failure and may try again";
                    case IN_PROGRESS -> "DCM, which is at work";
                    case NONE, SUCCESS -> "DCM to answer";
                });
    }

    private static Move verify(Run run, Sight sight, Instant now) {
        AmdNode node = sight.node();
        if (!node.profileName().equals(run.profile())) {
            return giveUp(run, "someone changed the node's profile label", now);
        }
        if (run.marks().pluginSeen()
                && those(sight, pod -> pod.kind() == Tenant.Kind.PLUGIN && pod.running() && !pod.leaving())
                        .isEmpty()) {
            return Move.Wait.on("the device plugin to come back");
        }
        GpuModel model = node.model();
        Layout layout = node.layout().orElse(null);
        if (model == null || layout == null) {
            return Move.Wait.on(model == null ? "the labeller to name the model" : "the profile to be readable again");
        }
        if (!layout.agreesWith(node.advertised(), model)) {

            return Move.Wait.on("the device plugin to advertise "
                    + node.expected().orElseThrow() + "; it advertises " + node.advertised());
        }
        return new Move.Write(
                run.at(Step.DONE, now, Marks.NONE).noting(""), run.dropLabel() ? Labels.CLEAR : Labels.KEEP);
    }

    /** Once DCM has been asked, the taint stays: DCM may still be retrying, and needs the GPUs idle. */
    private static Move giveUp(Run run, String why, Instant now) {
        if (run.step() == Step.CLAIMED) {
            return new Move.Withdraw();
        }
        Run ended = run.step() == Step.VERIFYING
                ? run.at(Step.UNVERIFIED, now, run.marks())
                : run.marks().asked() ? run.at(Step.FAILED, now, run.marks()) : run.at(Step.ABANDONED, now, Marks.NONE);
        return new Move.Write(ended.noting(why), Labels.KEEP);
    }

    private static List<Tenant> those(Sight sight, Predicate<Tenant> test) {
        return sight.tenants().stream().filter(test).toList();
    }

    private static Move clear(List<Tenant> pods) {
        String names = pods.stream().limit(NAMES_SHOWN).map(Tenant::key).collect(Collectors.joining(", "));
        return new Move.Wait(
                names + (pods.size() > NAMES_SHOWN ? " and " + (pods.size() - NAMES_SHOWN) + " more" : "")
                        + " to leave",
                pods.stream()
                        .filter(pod -> pod.fate() == Tenant.Fate.EVICTED && !pod.leaving())
                        .toList());
    }
}
