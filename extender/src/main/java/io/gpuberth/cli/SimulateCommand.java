package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.replay.Contender;
import io.gpuberth.model.replay.Replay;
import io.gpuberth.model.replay.Workload;
import io.gpuberth.report.simulate.Inputs;
import io.gpuberth.report.simulate.Plot;
import io.gpuberth.report.simulate.Progress;
import io.gpuberth.report.simulate.Report;
import io.gpuberth.report.simulate.Study;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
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
    private static final Pattern SEEDS = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");
    private static final Pattern ADDITION = Pattern.compile("(.+)=([1-9]\\d{0,8})");
    private static final int MAX_SEEDS = 10_000;
    private static final int MAX_LOAD = 10;
    private static final int MAX_WARNINGS = 10;
    private static final double DEFAULT_LOAD = 1.3;

    enum Output {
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
    private Output output = Output.TABLE;

    @Mixin
    private final SettingFlags flags = new SettingFlags(List.of(Catalog.CONFIG));

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        CommandLine command = requireNonNull(spec).commandLine();
        List<Contender> contenders = contenders();
        List<Long> chosenSeeds = seeds();
        Double chosenLoad = load();
        checkPlotFile();
        Inputs inputs = read(command.getErr());
        if (chosenLoad != null && inputs.workload().arrivalsAt(chosenLoad) > Workload.MAX_ARRIVALS) {
            throw new BadInput("reaching this load takes more than " + Workload.MAX_ARRIVALS
                    + " of these pods; lower --load or use --in-order");
        }
        boolean byScheduler = cpuPods == null ? inputs.fromCluster() : cpuPods == CpuPods.SCHEDULER;
        Replay replay = new Replay(inputs.nodes(), inputs.workload(), chosenLoad, byScheduler);
        Study study = new Study(replay, added(inputs), contenders, chosenSeeds);

        List<Study.Result> results;
        try (Progress progress = new Progress(command.getErr(), onTerminal(), System::nanoTime)) {
            results = study.run(progress);
        }
        Report report = new Report(study, results);
        command.getOut().print(output == Output.JSON ? report.json() : report.table());
        command.getOut().flush();
        if (plot != null) {
            try {
                Files.writeString(plot, Plot.svg(results));
            } catch (IOException e) {
                throw new BadInput("--plot: cannot write " + plot + " (" + e.getMessage() + ")");
            }
        }
        return CommandLine.ExitCode.OK;
    }

    private Inputs read(PrintWriter err) {
        Path nodeFile = nodes == null ? clusterFile : nodes;
        Path podFile = pods == null ? clusterFile : pods;
        if (nodeFile == null || podFile == null) {
            throw new BadInput("give --nodes and --pods, or --cluster-file");
        }
        List<String> warnings = new ArrayList<>();
        try {
            return Inputs.read(nodeFile, podFile, Wiring.vendors(flags.load()), warnings::add);
        } finally {
            warnings.stream().limit(MAX_WARNINGS).forEach(each -> err.println("berth: " + Text.line(each, 400)));
            if (warnings.size() > MAX_WARNINGS) {
                err.println("berth: and " + (warnings.size() - MAX_WARNINGS) + " more warnings");
            }
        }
    }

    private List<Contender> contenders() {
        Set<Contender> chosen = new LinkedHashSet<>();
        for (String name : policies) {
            if (name.strip().equalsIgnoreCase("all")) {
                chosen.addAll(List.of(Contender.values()));
            } else {
                chosen.add(Contender.named(name)
                        .orElseThrow(() -> new BadInput("--policy: " + Text.quote(name) + " is not one of "
                                + String.join(", ", Contender.labels()) + ", all")));
            }
        }
        return chosen.isEmpty() ? List.of(Contender.LEAST_WASTE) : List.copyOf(chosen);
    }

    private List<Long> seeds() {
        Set<Long> chosen = new LinkedHashSet<>();
        for (String part : seeds.split(",", -1)) {
            Matcher range = SEEDS.matcher(part.strip());
            if (!range.matches()) {
                throw new BadInput("--seeds: " + Text.quote(part) + " is not a number or a range such as 42-51");
            }
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (last < first || chosen.size() + last - first >= MAX_SEEDS) {
                throw new BadInput("--seeds: " + Text.quote(part) + " must count upwards, to at most " + MAX_SEEDS
                        + " seeds in all");
            }
            LongStream.rangeClosed(first, last).forEach(chosen::add);
        }
        return List.copyOf(chosen);
    }

    private @Nullable Double load() {
        if (load == null) {
            return inOrder ? null : DEFAULT_LOAD;
        }
        if (inOrder) {
            throw new BadInput("--in-order offers each pod once, so it cannot be used with --load");
        }
        if (!(load > 0 && load <= MAX_LOAD)) {
            throw new BadInput("--load: " + load + " is not above 0 and at most " + MAX_LOAD + "; 1.3 means 130%");
        }
        return load;
    }

    private List<NodeState> added(Inputs inputs) {
        List<NodeState> added = new ArrayList<>();
        for (String addition : additions) {
            Matcher parts = ADDITION.matcher(addition);
            if (!parts.matches() || added.size() + Integer.parseInt(parts.group(2)) > Limits.NODES_PER_REQUEST) {
                throw new BadInput("--add-nodes: " + Text.quote(addition)
                        + " is not a node or model, then = and a count from 1 to " + Limits.NODES_PER_REQUEST
                        + ", such as T4=10");
            }
            try {
                added.addAll(Collections.nCopies(Integer.parseInt(parts.group(2)), inputs.nodeLike(parts.group(1))));
            } catch (BadInput e) {
                throw e.in("--add-nodes");
            }
        }
        return added;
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
