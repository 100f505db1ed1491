package io.gpuberth.benchmark;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The results as the Markdown table of docs/performance.md: a row for each case and extender. */
final class ResultTable {
    private static final String HEAD = """
            | Case | Extender | Filter, ms | Prioritize, ms | Pods per second | Of the floor | Pods retried | Memory, MiB |
            |---|---|---|---|---|---|---|---|
            """;

    private ResultTable() {}

    /** The results are in the order of their runs. */
    static String of(List<RunResult> results) {
        var table = new StringBuilder(HEAD);
        for (List<RunResult> ofCase : group(results, RunResult::benchmarkCase).values()) {
            Map<ExtenderKind, List<RunResult>> byExtender = group(ofCase, RunResult::extenderKind);
            byExtender.values().forEach(runs -> table.append(row(runs, byExtender.get(ExtenderKind.FLOOR))));
        }
        return table.toString();
    }

    private static String row(List<RunResult> runs, List<RunResult> floor) {
        RunResult first = runs.get(0);
        // Each run is compared with the floor's run beside it, since a machine's speed drifts.
        List<Double> ofFloor = IntStream.range(0, runs.size())
                .mapToObj(i -> runs.get(i).podsPerSecond() / floor.get(i).podsPerSecond())
                .toList();
        List<String> cells = List.of(
                "`" + first.benchmarkCase() + "`",
                first.extenderKind().toString(),
                cell(runs, run -> OptionalDouble.of(run.verbs().filter())),
                cell(runs, run -> run.verbs().prioritize()),
                cell(runs, run -> OptionalDouble.of(run.podsPerSecond())),
                MedianAndRange.of(ofFloor).toString(),
                cell(runs, run -> OptionalDouble.of((double) run.retriedPods())),
                cell(runs, RunResult::peakResidentMib));
        return "| " + String.join(" | ", cells) + " |\n";
    }

    private static String cell(List<RunResult> runs, Function<RunResult, OptionalDouble> figure) {
        List<Double> values = runs.stream()
                .flatMapToDouble(run -> figure.apply(run).stream())
                .boxed()
                .toList();
        return values.isEmpty() ? "-" : MedianAndRange.of(values).toString();
    }

    private static <K extends Enum<K>> Map<K, List<RunResult>> group(
            List<RunResult> results, Function<RunResult, K> key) {
        return results.stream().collect(groupingBy(key, TreeMap::new, toList()));
    }
}
