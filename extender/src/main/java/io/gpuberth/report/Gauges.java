package io.gpuberth.report;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.Map;

/** The gauges of one scrape. */
public final class Gauges {
    private static final String INFO = "_info";

    private record GaugeFamily(String help, Map<Labels, Double> values) {}

    private final Map<String, GaugeFamily> families = new HashMap<>();

    /** Values under the same name and labels add up. */
    public void add(String name, String help, Labels labels, double value) {
        families.computeIfAbsent(name, unused -> new GaugeFamily(help, new HashMap<>()))
                .values()
                .merge(labels, value, Double::sum);
    }

    public MetricSnapshots snapshots() {
        return new MetricSnapshots(families.entrySet().stream()
                .map(each -> snapshot(each.getKey(), each.getValue()))
                .toList());
    }

    private static MetricSnapshot snapshot(String name, GaugeFamily family) {
        if (name.endsWith(INFO)) {
            InfoSnapshot.Builder info = InfoSnapshot.builder()
                    .name(name.substring(0, name.length() - INFO.length()))
                    .help(family.help());
            family.values().keySet().forEach(labels -> info.dataPoint(new InfoSnapshot.InfoDataPointSnapshot(labels)));
            return info.build();
        }
        GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name(name).help(family.help());
        family.values()
                .forEach((labels, value) ->
                        gauge.dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot(value, labels, null)));
        return gauge.build();
    }
}
