package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.Rollout;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.model.amd.PlanAction;
import io.gpuberth.settings.Catalog;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** What {@code apply} and {@code revert} share: show the plans, ask, and carry them out. */
abstract class PartitionChange extends PartitionPlanning {
    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask first.")
    private boolean yes;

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
        if (!yes && !confirmed(plans.size())) {
            out().println("Nothing was changed.");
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

    private boolean confirmed(int nodes) {
        out().print("Repartition " + nodes + (nodes == 1 ? " node" : " nodes") + "? [y/N] ");
        out().flush();
        try {
            String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
            if (answer == null) {
                out().println();
                throw new BadInput("no answer on standard input, so nothing was changed; give --yes to go ahead");
            }
            return answer.strip().matches("(?i)y|yes");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
