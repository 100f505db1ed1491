package io.gpuberth.report;

import io.prometheus.metrics.model.snapshots.Labels;
import java.io.IOException;
import java.io.Writer;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The gauges of one scrape. They write themselves, because Prometheus' library sorts and copies every series, which at
 * 5,000 nodes takes longer than a scrape may.
 */
public final class Gauges {
    private record GaugeFamily(String help, Map<Labels, Double> values) {}

    private final Map<String, GaugeFamily> families = new LinkedHashMap<>();

    /** Values under the same name and labels add up. The help is one line without a backslash. */
    public void add(String name, String help, Labels labels, double value) {
        GaugeFamily family = families.get(name);
        if (family == null) {
            family = new GaugeFamily(help, new LinkedHashMap<>());
            families.put(name, family);
        }
        family.values().merge(labels, value, Double::sum);
    }

    /** In Prometheus' text format 0.0.4. */
    public void writeTo(Writer out) throws IOException {
        StringBuilder line = new StringBuilder();
        for (Map.Entry<String, GaugeFamily> family : families.entrySet()) {
            String name = family.getKey();
            boolean info = name.endsWith("_info");
            out.write("# HELP " + name + " " + family.getValue().help() + "\n# TYPE " + name + " gauge\n");
            for (Map.Entry<Labels, Double> series : family.getValue().values().entrySet()) {
                line.setLength(0);
                appendLabels(series.getKey(), line.append(name));
                out.append(
                        line.append(' ').append(info ? "1" : series.getValue()).append('\n'));
            }
        }
    }

    private static void appendLabels(Labels labels, StringBuilder line) {
        for (int at = 0; at < labels.size(); at++) {
            String value = labels.getValue(at);
            if (value.indexOf('\\') >= 0 || value.indexOf('"') >= 0 || value.indexOf('\n') >= 0) {
                value = value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
            }
            line.append(at == 0 ? '{' : ',')
                    .append(labels.getName(at))
                    .append("=\"")
                    .append(value)
                    .append('"');
        }
        line.append(labels.isEmpty() ? "" : "}");
    }
}
