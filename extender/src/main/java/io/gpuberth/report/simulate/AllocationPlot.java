package io.gpuberth.report.simulate;

import static io.gpuberth.report.simulate.SimulationReport.format;

import io.gpuberth.model.replay.Contender;
import io.gpuberth.model.replay.Summary;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The share of GPUs allocated against the share requested so far, as SVG. The stretch in which every policy places every pod is left out. */
public final class AllocationPlot {
    private static final int WIDTH = 760;
    private static final int HEIGHT = 420;
    private static final int LEFT = 60;
    private static final int RIGHT = 540;
    private static final int TOP = 20;
    private static final int BOTTOM = 365;

    /** The Okabe-Ito palette, which readers with any common colour blindness can tell apart. */
    private static final List<String> COLOURS =
            List.of("#0072b2", "#cc79a7", "#56b4e9", "#d55e00", "#009e73", "#e69f00");

    private final List<PolicyComparison.PolicyResult> results;
    private final Axis arrived;
    private final Axis allocated;
    private final StringBuilder svg = new StringBuilder();

    /** From and to are percentages; start and end are pixels. */
    private record Axis(int from, int to, int start, int end) {
        double at(double percent) {
            return start + (end - start) * (percent - from) / (to - from);
        }

        IntStream ticks() {
            int step = to - from <= 40 ? 5 : 10 * (1 + (to - from) / 140);
            return IntStream.iterate(from, tick -> tick <= to, tick -> tick + step);
        }
    }

    private AllocationPlot(List<PolicyComparison.PolicyResult> results) {
        this.results = results;
        int last = curves().mapToInt(curve -> curve.size() - 1).reduce(10, Math::max);
        int parting = curves().mapToInt(AllocationPlot::firstRefusal).reduce(last, Math::min);
        int from = parting == last ? 0 : Math.max(0, parting - 5) / 10 * 10;
        double lowest = curves().mapToDouble(curve -> curve.get(Math.min(from, curve.size() - 1)))
                .reduce(95, Math::min);
        arrived = new Axis(from, last, LEFT, RIGHT);
        allocated = new Axis((int) lowest / 5 * 5, 100, BOTTOM, TOP);
    }

    public static String svg(List<PolicyComparison.PolicyResult> results) {
        return new AllocationPlot(results).draw();
    }

    private Stream<List<Double>> curves() {
        return results.stream().map(result -> result.summary().curve());
    }

    private static int firstRefusal(List<Double> curve) {
        return IntStream.range(0, curve.size())
                .filter(percent -> curve.get(percent) < percent - 1)
                .findFirst()
                .orElse(Integer.MAX_VALUE);
    }

    private String draw() {
        svg.append(format("""
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %1$d %2$d" width="%1$d" height="%2$d" \
                font-family="sans-serif" font-size="13" role="img">
                <title>GPUs allocated against GPUs requested, by policy</title>
                <rect width="%1$d" height="%2$d" fill="white"/>
                """, WIDTH, HEIGHT));
        arrived.ticks().forEach(tick -> {
            rule(arrived.at(tick), TOP, arrived.at(tick), BOTTOM);
            text(arrived.at(tick), BOTTOM + 18, "middle", Integer.toString(tick));
        });
        allocated.ticks().forEach(tick -> {
            rule(LEFT, allocated.at(tick), RIGHT, allocated.at(tick));
            text(LEFT - 8, allocated.at(tick) + 4, "end", Integer.toString(tick));
        });
        text((LEFT + RIGHT) / 2.0, BOTTOM + 42, "middle", "Arrived, percent of GPU capacity");
        svg.append("<g transform=\"rotate(-90)\">");
        text(-(TOP + BOTTOM) / 2.0, 18, "middle", "Allocated, percent of GPU capacity");
        svg.append("</g>\n");
        for (int i = 0; i < results.size(); i++) {
            series(results.get(i), TOP + 10 + 22 * i);
        }
        return svg.append("</svg>\n").toString();
    }

    private void series(PolicyComparison.PolicyResult result, int legendAt) {
        Summary summary = result.summary();
        String stroke = format(
                "fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s",
                COLOURS.get(List.of(Contender.values()).indexOf(summary.contender()) % COLOURS.size()),
                result.addedNodes() > 0 ? " stroke-dasharray=\"6 3\"" : "");
        String points = IntStream.range(arrived.from(), summary.curve().size())
                .mapToObj(percent -> format(
                        "%.1f,%.1f",
                        arrived.at(percent), allocated.at(summary.curve().get(percent))))
                .collect(Collectors.joining(" "));
        svg.append(format("<polyline %s points=\"%s\"/>\n", stroke, points));
        svg.append(format("<path %s d=\"M%d %dh20\"/>\n", stroke, RIGHT + 12, legendAt));
        text(
                RIGHT + 38,
                legendAt + 4,
                "start",
                format("%s %.1f%%", result.label(), summary.percentAtEnd().getAverage()));
    }

    private void rule(double x1, double y1, double x2, double y2) {
        svg.append(format("<path stroke=\"#ddd\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", x1, y1, x2, y2));
    }

    private void text(double x, double y, String anchor, String words) {
        svg.append(format("<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, words));
    }
}
