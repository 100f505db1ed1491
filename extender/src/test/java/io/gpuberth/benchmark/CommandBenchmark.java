package io.gpuberth.benchmark;

import io.gpuberth.testkit.ChildProcess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** The CPU time of {@code explain -A} on 64 nodes, for each launcher given. See docs/performance.md. */
public final class CommandBenchmark {
    private static final int NODES = 64;
    private static final int PENDING = 20;
    private static final int RUNS = Integer.getInteger("runs", 5);

    private CommandBenchmark() {}

    public static void main(String[] launchers) {
        try (BenchmarkCluster cluster = new BenchmarkCluster(NodeKind.NVIDIA, NODES)) {
            cluster.populate();
            String pods = BenchmarkCluster.podsPath(cluster.newNamespace());
            for (int i = 0; i < PENDING; i++) {
                cluster.plane
                        .api()
                        .post(
                                pods,
                                cluster.kind
                                        .pendingPod("wide-" + i, NodeKind.CARD_MIB + 1 + i)
                                        .build());
            }
            Path dump =
                    cluster.plane.write("cluster.yaml", cluster.plane.kubectl("get", "nodes,pods", "-A", "-o", "yaml"));
            compare(List.of(launchers), "--cluster-file=" + dump);
            compare(List.of(launchers), "--kubeconfig=" + cluster.plane.kubeconfig());
        }
    }

    /** The launchers take turns, so that a change in the machine's load meets them all. */
    private static void compare(List<String> launchers, String cluster) {
        Map<String, List<Double>> seconds = new LinkedHashMap<>();
        for (int run = 0; run <= RUNS; run++) {
            for (String launcher : launchers) {
                seconds.computeIfAbsent(launcher, unused -> new ArrayList<>()).add(cpuSeconds(launcher, cluster));
            }
        }
        System.out.println(cluster);
        seconds.forEach((launcher, all) -> System.out.printf(
                Locale.ROOT,
                "  %s: first run %.1f s, then %s s%n",
                launcher,
                all.get(0),
                MedianAndRange.of(all.subList(1, all.size()))));
    }

    private static double cpuSeconds(String launcher, String cluster) {
        List<String> lines = ChildProcess.run(
                        List.of("sh", "-c", "\"$0\" explain -A \"$1\" && times", launcher, cluster), "")
                .lines()
                .toList();
        if (lines.stream().filter(line -> line.contains("wide-")).count() < PENDING) {
            throw new IllegalStateException(launcher + " did not list every Pending pod: " + lines);
        }
        // The last line has the user and the system time of the shell's children.
        return Pattern.compile("(\\d+)m([\\d.]+)s")
                .matcher(lines.get(lines.size() - 1))
                .results()
                .mapToDouble(time -> 60 * Double.parseDouble(time.group(1)) + Double.parseDouble(time.group(2)))
                .sum();
    }
}
