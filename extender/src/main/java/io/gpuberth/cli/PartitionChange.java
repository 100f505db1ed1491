package io.gpuberth.cli;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.Rollout;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.model.amd.PlanAction;
import io.gpuberth.report.Phrases;
import io.gpuberth.settings.Catalog;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What {@code apply} and {@code revert} share: show the plans, ask, and carry them out. */
abstract class PartitionChange extends PartitionPlanning {
    @Mixin
    private final Confirmation confirmation = new Confirmation();

    @Option(names = "--parallel", paramLabel = "N", description = "How many nodes at a time. Default: 1.")
    private String parallel = "1";

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "The longest wait in each step. Default: 35m, which outlasts DCM's retries.")
    private String timeout = Catalog.REPARTITION_TIMEOUT.fallback();

    private int atOnce;
    private Duration limit = Duration.ZERO;

    /** A bad flag should be named even without a cluster. */
    @Override
    public Integer call() {
        atOnce = Catalog.REPARTITION_MAX_NODES.parse(parallel, "--parallel");
        limit = Catalog.REPARTITION_TIMEOUT.parse(timeout, "--timeout");
        return super.call();
    }

    @Override
    int run(AmdNodeClient nodeClient) {
        List<RepartitionPlan> plans = showPlans(nodeClient).stream()
                .filter(plan -> plan.action() != PlanAction.NOTHING)
                .toList();
        if (plans.isEmpty()) {
            return CommandLine.ExitCode.OK;
        }
        if (!confirmation.isGiven("Repartition " + Phrases.count(plans.size(), "node") + "?", out())) {
            return CommandLine.ExitCode.SOFTWARE;
        }
        return carryOut(new Rollout(nodeClient, limit, overrides(), Clock.systemUTC(), this::report), plans);
    }

    private int carryOut(Rollout rollout, List<RepartitionPlan> plans) {
        Thread hint = new Thread(() -> err().println("berth: interrupted; run the same command again to resume"));
        Runtime.getRuntime().addShutdownHook(hint);
        try {
            Rollout.UnfinishedNodes unfinished = rollout.run(plans, atOnce);
            if (unfinished.failed().isEmpty()) {
                return CommandLine.ExitCode.OK;
            }
            err().println("berth: not repartitioned: " + String.join(", ", unfinished.failed())
                    + (unfinished.notStarted().isEmpty()
                            ? ""
                            : "; not started: " + String.join(", ", unfinished.notStarted())));
        } catch (ApiException e) {
            err().println("berth: " + e.getMessage() + "; run the same command again to resume");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            Runtime.getRuntime().removeShutdownHook(hint);
        }
        return CommandLine.ExitCode.SOFTWARE;
    }

    private void report(String node, String line) {
        out().println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + node + ": " + Text.line(line, 1_000));
    }
}
