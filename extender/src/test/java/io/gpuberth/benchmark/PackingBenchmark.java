package io.gpuberth.benchmark;

import io.gpuberth.model.replay.Contender;
import io.gpuberth.model.replay.Replay;
import io.gpuberth.model.replay.Workload;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How full a real kube-scheduler with Berth gets the GPUs of a trace. docs/performance.md has the method. */
@Command(name = "PackingBenchmark", mixinStandardHelpOptions = true, showDefaultValues = true)
final class PackingBenchmark implements Runnable {
    @Parameters(index = "0", paramLabel = "NODES.csv")
    private Path nodes;

    @Parameters(index = "1", paramLabel = "PODS.csv")
    private Path pods;

    @Option(names = "--seed", description = "Of the shuffle.")
    private int seed = 42;

    @Option(
            names = "--score-cpu-pods",
            split = ",",
            defaultValue = "false,true",
            description = "One run for each value.")
    private List<Boolean> scoreCpuPods;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new PackingBenchmark()).execute(arguments));
    }

    @Override
    public void run() {
        TraceSample sample = TraceSample.read(nodes, pods, seed);
        System.out.printf(
                "%d nodes, %d GPUs, %d pods%n%n",
                sample.nodes().size(), sample.gpus(), sample.pods().size());
        System.out.println(
                "| `--score-cpu-pods` | Real scheduler | Pods without GPUs refused | `simulate` |\n|---|---|---|---|");
        for (boolean scored : scoreCpuPods) {
            TraceReplay.TraceResult real =
                    scored ? TraceReplay.run(sample, "--score-cpu-pods") : TraceReplay.run(sample);
            Replay.Run simulated = new Replay(
                            sample.nodes(), new Workload(sample.nodes(), sample.pods()), null, !scored)
                    .run(Contender.LEAST_WASTE, seed);
            List<Double> curve = simulated.curve();
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.2f / %.2f | %d | %.2f / %.2f |%n",
                    scored,
                    real.atFullDemand(),
                    real.atEnd(),
                    real.refusedCpuPods(),
                    100 * curve.get(Math.min(100, curve.size() - 1)) / sample.gpus(),
                    100 * simulated.allocated() / sample.gpus());
        }
    }
}
