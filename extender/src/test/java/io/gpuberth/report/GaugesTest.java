package io.gpuberth.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.metrics.model.snapshots.Labels;
import java.io.IOException;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class GaugesTest {
    @Test
    void writesTheTextFormatAndALabelStaysOneValue() throws IOException {
        Gauges gauges = new Gauges();
        Labels odd = Labels.of("type", "a\"} 1\nb\\é", "node", "n");
        gauges.add("x_bytes", "Bytes.", odd, 1);
        gauges.add("x_info", "Facts.", Labels.of("a", ""), 1);
        gauges.add("x_info", "Facts.", Labels.of("a", ""), 1);
        gauges.add("x_bytes", "Bytes.", odd, 0.5);
        gauges.add("x_bytes", "Bytes.", Labels.EMPTY, 1L << 34);
        StringWriter out = new StringWriter();

        gauges.writeTo(out);

        assertThat(out).hasToString("""
                # HELP x_bytes Bytes.
                # TYPE x_bytes gauge
                x_bytes{node="n",type="a\\"} 1\\nb\\\\é"} 1.5
                x_bytes 1.7179869184E10
                # HELP x_info Facts.
                # TYPE x_info gauge
                x_info{a=""} 1
                """);
    }
}
