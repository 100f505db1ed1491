package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.report.simulate.AllocationPlot;
import io.gpuberth.report.simulate.PolicyComparison;
import io.gpuberth.report.simulate.SimulationInput;
import io.gpuberth.report.simulate.SimulationOptions;
import io.gpuberth.report.simulate.SimulationReport;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "simulate",
        sortOptions = false,
        description =
                "Replays a trace, or a cluster's own pods, to see how much of the GPUs each policy gets into use.")
final class SimulateCommand implements Callable<Integer> {
    private static final int MAX_WARNINGS = 10;

    enum SimulationFormat {
        TABLE,
        JSON
    }

    enum CpuPods {
        POLICY,
        SCHEDULER
    }

    @Option(names = "--nodes", paramLabel = "FILE", description = "Nodes, as CSV or from `kubectl get -o json`.")
    private @Nullable Path nodes;

    @Option(names = "--pods", paramLabel = "FILE", description = "Pods, in the same form as the nodes.")
    private @Nullable Path pods;

    @Option(
            names = "--cluster-file",
            paramLabel = "FILE",
            description = "Both, from `kubectl get nodes,pods -A -o json`.")
    private @Nullable Path clusterFile;

    @Option(
            names = "--policy",
            paramLabel = "NAME",
            split = ",",
            description = "least-waste (the default), binpack, spread, the baselines fgd, best-fit and random, or all.")
    private List<String> policies = new ArrayList<>();

    @Option(names = "--seeds", paramLabel = "LIST", description = "Seeds and ranges of them. Default: 42-51.")
    private String seeds = "42-51";

    @Option(
            names = "--load",
            paramLabel = "RATIO",
            description =
                    "Shuffle the pods and draw from them until they ask for this multiple of the GPUs. Default: 1.3.")
    private @Nullable Double load;

    @Option(names = "--in-order", description = "Instead, offer each pod once: as listed in CSV, else oldest first.")
    private boolean inOrder;

    @Option(
            names = "--cpu-pods",
            paramLabel = "policy|scheduler",
            description =
                    "Who places pods without GPUs. Default: policy for CSV, as in the published method; scheduler for a cluster's objects, as in that cluster.")
    private @Nullable CpuPods cpuPods;

    @Option(
            names = "--add-nodes",
            paramLabel = "LIKE=COUNT",
            description =
                    "Also replay the same pods with more nodes, like the node or of the GPU model named. Repeatable.")
    private List<String> additions = new ArrayList<>();

    @Option(names = "--plot", paramLabel = "FILE", description = "Draw allocated against arrived, as SVG.")
    private @Nullable Path plot;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "table|json",
            description = "Default: table.")
    private SimulationFormat output = SimulationFormat.TABLE;

    @Mixin
    private final SettingFlags flags = new SettingFlags(List.of(Catalog.CONFIG));

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        CommandLine command = requireNonNull(spec).commandLine();
        SimulationOptions options = SimulationOptions.parse(policies, seeds, load, inOrder, additions);
        checkPlotFile();
        SimulationInput input = read(command.getErr());
        boolean byScheduler = cpuPods == null ? input.fromCluster() : cpuPods == CpuPods.SCHEDULER;
        PolicyComparison comparison = options.on(input, byScheduler);

        List<PolicyComparison.PolicyResult> results;
        try (ProgressLine progress = new ProgressLine(command.getErr(), onTerminal(), System::nanoTime)) {
            results = comparison.run(progress);
        }
        SimulationReport report = new SimulationReport(comparison, results);
        command.getOut().print(output == SimulationFormat.JSON ? report.json() : report.table());
        command.getOut().flush();
        if (plot != null) {
            try {
                Files.writeString(plot, AllocationPlot.svg(results));
            } catch (IOException e) {
                throw new BadInput("--plot: cannot write " + plot + " (" + e.getMessage() + ")");
            }
        }
        return CommandLine.ExitCode.OK;
    }

    private SimulationInput read(PrintWriter err) {
        Path nodeFile = nodes == null ? clusterFile : nodes;
        Path podFile = pods == null ? clusterFile : pods;
        if (nodeFile == null || podFile == null) {
            throw new BadInput("give --nodes and --pods, or --cluster-file");
        }
        List<String> warnings = new ArrayList<>();
        try {
            return SimulationInput.read(nodeFile, podFile, Wiring.vendors(flags.load()), warnings::add);
        } finally {
            warnings.stream().limit(MAX_WARNINGS).forEach(each -> err.println("berth: " + Text.line(each, 400)));
            if (warnings.size() > MAX_WARNINGS) {
                err.println("berth: and " + (warnings.size() - MAX_WARNINGS) + " more warnings");
            }
        }
    }

    @SuppressWarnings("SystemConsoleNull") // Console.isTerminal needs Java 22; at worst a log gets carriage returns
    private static boolean onTerminal() {
        return System.console() != null;
    }

    /** Before the run, which may be long. */
    private void checkPlotFile() {
        if (plot == null) {
            return;
        }
        if (!plot.toString().toLowerCase(Locale.ROOT).endsWith(".svg")) {
            throw new BadInput("--plot: the plot is SVG, so " + plot + " must end in .svg");
        }
        Path folder = plot.toAbsolutePath().getParent();
        if (folder == null || !Files.isDirectory(folder)) {
            throw new BadInput("--plot: there is no folder " + folder);
        }
    }
}
