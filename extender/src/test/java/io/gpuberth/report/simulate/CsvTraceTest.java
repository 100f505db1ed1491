package io.gpuberth.report.simulate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class CsvTraceTest {
    private static final String HEADER = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";
    private static final String PODS = HEADER + "caf\u00e9,12000,16384,1,460,T4|G2\nb,500,64,0,0,\n";

    @Test
    void readsPods() {
        Selector models = Selector.ANY.withTypes(Set.of("<t4>", "<g2>"), Set.of());
        Need share = new Need("gpu", List.of(new Ask("main", Lifetime.APP, 1, 460, 0, 0)), models);

        assertThat(CsvTrace.pods(PODS))
                .containsExactly(
                        new Demand(List.of(share), new Host(12000, 16 * Plugin.GIB), Preference.NONE),
                        new Demand(List.of(), new Host(500, 64 * Plugin.MIB), Preference.NONE));
    }

    static Stream<Arguments> spreadsheets() {
        return Stream.of(
                arguments("byte order mark and CRLF", "\uFEFF" + PODS.replace("\n", "\r\n"), UTF_8),
                arguments("Unicode text", "\uFEFF" + PODS.replace(',', '\t'), StandardCharsets.UTF_16LE),
                arguments("a Windows code page", PODS, Charset.forName("windows-1252")),
                arguments("semicolons with a hint", "sep=;\n" + PODS.replace(',', ';'), UTF_8),
                arguments("a title and blank rows", "Pods in May,,\n,,\n" + PODS + ",,,,,\n\n", UTF_8),
                arguments("headings as typed", PODS.replace("cpu_milli", " CPU milli "), UTF_8),
                arguments("thousands", PODS.replace("12000", "\"12,000\"").replace("16384", "16 384"), UTF_8),
                arguments(
                        "German numbers",
                        PODS.replace(',', ';').replace("12000", "12.000").replace("460", "460,00"),
                        UTF_8),
                arguments(
                        "decimals and exponents",
                        PODS.replace("12000", "1.2E+04").replace("460", "460.0"),
                        UTF_8),
                arguments("trailing empty cells left off", PODS.replace("0,0,\n", "0\n"), UTF_8));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void spreadsheets(String name, String csv, Charset charset, @TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("pods.csv"), csv.getBytes(charset));

        assertThat(CsvTrace.pods(YamlFile.text(file))).isEqualTo(CsvTrace.pods(PODS));
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments("", "the file is empty"),
                arguments(HEADER, "no rows below the header"),
                arguments("PK\3\4", "save the sheet as CSV"),
                arguments("name,cpu_milli,memory_mib,num_gpu\na,1,1,1\n", "no column named gpu_milli;"),
                arguments(HEADER + "a,1,1,1,0.5,\n", "line 2: gpu_milli: \"0.5\" is not a whole number from 0 to 1000"),
                arguments(HEADER + "a,1,1,1,1001,\n", "from 0 to 1000"),
                arguments(HEADER + "a,-1,1,1,1,\n", "cpu_milli: \"-1\" is not"),
                arguments(HEADER + "a,12.000,1,1,1,\n", "could have decimals or thousands"),
                arguments(HEADER + "a,1,,1,1,\n", "memory_mib: the cell is empty"),
                arguments(HEADER + "a,1,1,2,0,\n", "num_gpu is 2 and gpu_milli is 0"),
                arguments(HEADER + "a,1,1,1,1,T4,G2\n", "the row has 7 cells and the header 6"),
                arguments(HEADER + "a,1,1,1,1,\"T4\nb,1,1,1,1,\n", "line 2: a quote is not closed"),
                arguments(PODS + "Total,12500,16448,1,460,\n", "line 4: this looks like a row of totals"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource
    void faults(String csv, String message) {
        assertThatThrownBy(() -> CsvTrace.pods(csv))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining(message);
    }

    @Test
    void aModelIsMatchedWhole() {
        List<ReplayNode> nodes = CsvTrace.nodes("sn,cpu_milli,memory_mib,gpu,model\na,1,1,1,A100\nb,1,1,1,A10\n");
        Demand pod = CsvTrace.pods(HEADER + "p,1,1,1,1000,a10\n").get(0);

        assertThat(nodes)
                .filteredOn(node -> Fit.check(node.state(), pod) == null)
                .extracting(ReplayNode::name)
                .containsExactly("b");
    }
}
