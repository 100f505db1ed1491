package io.gpuberth.benchmark;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The benchmark's command line. */
@Command(name = "benchmark", sortOptions = false)
final class BenchmarkOptions {
    @Option(names = "--cases", split = ",", description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    List<BenchmarkCase> cases = List.of(BenchmarkCase.values());

    @Option(names = "--nodes", description = "Nodes in the cluster. Default: ${DEFAULT-VALUE}.")
    int nodes = 1000;

    @Option(names = "--pods", description = "Pods in the scheduler's queue. Default: ${DEFAULT-VALUE}.")
    int pods = 200;

    @Option(names = "--runs", description = "Runs of each case with each extender. Default: ${DEFAULT-VALUE}.")
    int runs = 3;

    @Option(
            names = "--warm-up",
            description = "Seconds of calls before those that are timed. Default: ${DEFAULT-VALUE}.")
    int warmUpSeconds = 4;

    @Option(
            names = "--peer",
            description = "The address of another extender to measure, such as http://127.0.0.1:8080.")
    Optional<URI> peer = Optional.empty();

    @Option(names = "--peer-command", description = "Starts the peer for each run, with KUBECONFIG set.")
    Optional<String> peerCommand = Optional.empty();

    @Option(names = "--peer-config", description = "The peer's KubeSchedulerConfiguration, in place of Berth's.")
    Optional<Path> peerConfig = Optional.empty();

    @Option(names = "--peer-cases", split = ",", description = "The cases that the peer runs, if not all.")
    List<BenchmarkCase> peerCases = List.of();

    @Option(names = "--help", usageHelp = true, description = "Show this text.")
    boolean help;

    /** Throws a {@link ParameterException} that names what is wrong, before anything has been started. */
    static BenchmarkOptions parse(String... arguments) {
        var options = new BenchmarkOptions();
        var commandLine = new CommandLine(options);
        commandLine.parseArgs(arguments);
        options.mistake().ifPresent(mistake -> {
            throw new ParameterException(commandLine, mistake);
        });
        return options;
    }

    List<ExtenderKind> extenders(BenchmarkCase benchmarkCase) {
        return peerRuns(benchmarkCase)
                ? List.of(ExtenderKind.values())
                : List.of(ExtenderKind.FLOOR, ExtenderKind.BERTH);
    }

    private boolean peerRuns(BenchmarkCase benchmarkCase) {
        return peer.isPresent() && (peerCases.isEmpty() || peerCases.contains(benchmarkCase));
    }

    private Optional<String> mistake() {
        if (nodes < 1 || runs < 1 || warmUpSeconds < 0) {
            return Optional.of("--nodes and --runs must be at least 1, and --warm-up at least 0");
        }
        // With a free card for each pod, all fit wherever an extender puts the others.
        long mostPods = Math.min(PodSizes.LONGEST_QUEUE, (long) nodes * (NodeKind.CARDS - RunningPod.PER_NODE));
        if (pods < 2 || pods > mostPods) {
            return Optional.of("--pods must be from 2 to " + mostPods + " on " + nodes + " nodes");
        }
        if (peer.isEmpty()) {
            return peerCommand.isPresent() || peerConfig.isPresent() || !peerCases.isEmpty()
                    ? Optional.of("--peer-command, --peer-config and --peer-cases need --peer")
                    : Optional.empty();
        }
        if (!"http".equals(peer.get().getScheme()) || peer.get().getHost() == null) {
            return Optional.of("--peer must be an address like http://127.0.0.1:8080, not " + peer.get());
        }
        if (!cases.containsAll(peerCases)) {
            return Optional.of("--peer-cases must be among --cases");
        }
        if (peerConfig.isPresent() && !Files.isRegularFile(peerConfig.get())) {
            return Optional.of(
                    "--peer-config: there is no file " + peerConfig.get().toAbsolutePath());
        }
        long clusters = cases.stream()
                .filter(this::peerRuns)
                .map(BenchmarkCase::nodeKind)
                .distinct()
                .count();
        return peerCommand.isEmpty() && clusters > 1
                ? Optional.of("gpushare and NVIDIA cases run on separate clusters, and a peer that you start yourself"
                        + " can serve only one: choose with --peer-cases, or give --peer-command")
                : Optional.empty();
    }
}
