package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.device.amd.partition.LiveAmdNode;
import io.gpuberth.device.amd.partition.RepartitionPlan;
import io.gpuberth.device.amd.partition.RepartitionPlan.PlanAction;
import io.gpuberth.device.amd.partition.Rollout;
import io.gpuberth.device.amd.partition.TargetProfiles;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.live.KubeReader;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Kind;
import io.gpuberth.settings.Settings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "partition",
        description = "Show and change how AMD Instinct nodes are partitioned.",
        subcommands = {
            PartitionCommand.ListNodes.class,
            PartitionCommand.ShowPlan.class,
            PartitionCommand.Apply.class,
            PartitionCommand.Revert.class,
            PartitionTolerations.class
        })
final class PartitionCommand {
    private PartitionCommand() {}

    /** The flags that find a cluster and its profiles. */
    static final class PartitionFlags extends SettingFlags {
        PartitionFlags() {
            super(List.of(Catalog.CONFIG, Catalog.KUBECONFIG, Catalog.CONTEXT, Catalog.AMD_PROFILES));
        }

        int with(ToIntFunction<AmdNodeClient> work) {
            Settings settings = load();
            try (AmdNodeClient nodeClient =
                    new AmdNodeClient(new KubeReader(Wiring.credentials(settings)), Wiring.amd(settings))) {
                nodeClient.readProfiles();
                return work.applyAsInt(nodeClient);
            }
        }
    }

    @Command(name = "list", description = "Show each AMD node's partitions, and the profiles on offer.")
    static final class ListNodes implements Callable<Integer> {
        @Spec
        private @Nullable CommandSpec spec;

        @Mixin
        private final PartitionFlags flags = new PartitionFlags();

        @Mixin
        private final PartitionNodes nodes = new PartitionNodes();

        @Override
        public Integer call() {
            return flags.with(nodeClient -> {
                PartitionTable.print(requireNonNull(spec).commandLine().getOut(), nodeClient, nodes.orAll(nodeClient));
                return CommandLine.ExitCode.OK;
            });
        }
    }

    @Command(name = "plan", description = "Show what apply would evict, and what is in its way. Changes nothing.")
    static final class ShowPlan implements Callable<Integer> {
        @Mixin
        private final PartitionFlags flags = new PartitionFlags();

        @Mixin
        private final PartitionPlanning planning = new PartitionPlanning();

        @Option(
                names = {"-p", "--profile"},
                required = true,
                paramLabel = "PROFILE",
                description = "A profile in DCM's ConfigMap.")
        private String profile = "";

        @Override
        public Integer call() {
            return flags.with(nodeClient -> {
                planning.show(nodeClient, node -> TargetProfiles.named(nodeClient, node, profile));
                return CommandLine.ExitCode.OK;
            });
        }
    }

    @Command(
            name = "apply",
            description = "Drain nodes, have DCM repartition them, and check that their plugin agrees.",
            footer = "%nEach step is recorded on the node. If it is interrupted, run it again to resume.")
    static final class Apply extends RepartitionCommand {
        @Option(
                names = {"-p", "--profile"},
                required = true,
                paramLabel = "PROFILE",
                description = "A profile in DCM's ConfigMap.")
        private String profile = "";

        @Override
        Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node) {
            return TargetProfiles.named(nodeClient, node, profile);
        }
    }

    @Command(name = "revert", description = "Take nodes back to whole GPUs: apply, with the ConfigMap's SPX profile.")
    static final class Revert extends RepartitionCommand {
        @Option(names = "--remove-label", description = "Remove DCM's profile and state labels afterwards.")
        private boolean removeLabel;

        @Override
        Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node) {
            return TargetProfiles.whole(nodeClient, node, removeLabel);
        }
    }

    abstract static class RepartitionCommand implements Callable<Integer> {
        @Mixin
        private final PartitionFlags flags = new PartitionFlags();

        @Mixin
        private final PartitionPlanning planning = new PartitionPlanning();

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

        abstract Procedure.Goal goal(AmdNodeClient nodeClient, LiveAmdNode node);

        @Override
        public Integer call() {
            int atOnce = parse("--parallel", parallel, Catalog.REPARTITION_MAX_NODES.kind());
            Duration limit = parse("--timeout", timeout, Catalog.REPARTITION_TIMEOUT.kind());
            return flags.with(nodeClient -> {
                List<RepartitionPlan> plans = planning.show(nodeClient, node -> goal(nodeClient, node)).stream()
                        .filter(plan -> plan.action() != PlanAction.NOTHING)
                        .toList();
                if (plans.isEmpty()) {
                    return CommandLine.ExitCode.OK;
                }
                if (!yes && !confirmed(plans.size())) {
                    planning.out().println("Nothing was changed.");
                    return CommandLine.ExitCode.SOFTWARE;
                }
                return carryOut(
                        new Rollout(nodeClient, limit, planning.overrides(), Clock.systemUTC(), this::report),
                        plans,
                        atOnce);
            });
        }

        private int carryOut(Rollout rollout, List<RepartitionPlan> plans, int atOnce) {
            Thread hint = new Thread(
                    () -> planning.err().println("berth: interrupted; run the same command again to resume"));
            Runtime.getRuntime().addShutdownHook(hint);
            try {
                Rollout.UnfinishedNodes unfinished = rollout.run(plans, atOnce);
                if (unfinished.failed().isEmpty()) {
                    return CommandLine.ExitCode.OK;
                }
                planning.err()
                        .println("berth: not repartitioned: " + String.join(", ", unfinished.failed())
                                + (unfinished.notStarted().isEmpty()
                                        ? ""
                                        : "; not started: " + String.join(", ", unfinished.notStarted())));
            } catch (ApiException e) {
                planning.err().println("berth: " + e.getMessage() + "; run the same command again to resume");
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                Runtime.getRuntime().removeShutdownHook(hint);
            }
            return CommandLine.ExitCode.SOFTWARE;
        }

        private void report(String node, String line) {
            planning.out()
                    .println(
                            Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + node + ": " + Text.line(line, 1_000));
        }

        private boolean confirmed(int nodes) {
            planning.out().print("Repartition " + nodes + (nodes == 1 ? " node" : " nodes") + "? [y/N] ");
            planning.out().flush();
            try {
                String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
                if (answer == null) {
                    planning.out().println();
                    throw new BadInput("no answer on standard input, so nothing was changed; give --yes to go ahead");
                }
                return answer.strip().matches("(?i)y|yes");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private static <T> T parse(String flag, String text, Kind<T> kind) {
            return kind.parser()
                    .apply(text.strip())
                    .orElseThrow(() -> new BadInput(flag + ": " + Text.quote(text) + " is not " + kind.allowed()));
        }
    }
}
