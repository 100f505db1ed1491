package io.gpuberth.benchmark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** Measures Berth, the floor and a peer on a real control plane. docs/performance.md has the method and the command. */
final class Benchmark {
    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        try {
            BenchmarkOptions options = BenchmarkOptions.parse(arguments);
            if (options.help) {
                CommandLine.usage(new BenchmarkOptions(), System.out);
            } else {
                System.out.print(ResultTable.of(measure(options)));
            }
        } catch (ParameterException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static List<RunResult> measure(BenchmarkOptions options) throws IOException {
        var results = new ArrayList<RunResult>();
        for (NodeKind kind : NodeKind.values()) {
            List<BenchmarkCase> cases = options.cases.stream()
                    .filter(each -> each.nodeKind() == kind)
                    .distinct()
                    .toList();
            if (!cases.isEmpty()) {
                System.err.println("Creating " + options.nodes + " nodes and their pods for " + cases);
                try (var cluster = new BenchmarkCluster(kind, options.nodes)) {
                    cluster.populate();
                    for (BenchmarkCase each : cases) {
                        results.addAll(measure(cluster, each, options));
                    }
                }
            }
        }
        return results;
    }

    /** The extenders take turns, so that a slow minute of the machine does not fall on one of them alone. */
    private static List<RunResult> measure(
            BenchmarkCluster cluster, BenchmarkCase benchmarkCase, BenchmarkOptions options) throws IOException {
        var results = new ArrayList<RunResult>();
        for (int run = 0; run < options.runs; run++) {
            for (ExtenderKind extenderKind : options.extenders(benchmarkCase)) {
                RunResult result = new BenchmarkRun(cluster, benchmarkCase, extenderKind, options).measure();
                System.err.println(result);
                results.add(result);
            }
        }
        return results;
    }
}
