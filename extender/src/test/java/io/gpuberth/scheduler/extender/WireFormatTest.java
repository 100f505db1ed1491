package io.gpuberth.scheduler.extender;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.scheduler.extender.BindVerb.ExtenderBindingArgs;
import io.gpuberth.scheduler.extender.ExtenderPreemptionArgs.MetaPod;
import io.gpuberth.scheduler.extender.ExtenderPreemptionArgs.ProposedVictim;
import io.gpuberth.scheduler.extender.FilterVerb.ExtenderFilterResult;
import io.gpuberth.scheduler.extender.PreemptVerb.ExtenderPreemptionResult;
import io.gpuberth.scheduler.extender.PreemptVerb.MetaVictims;
import io.gpuberth.scheduler.extender.PrioritizeVerb.HostPriority;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WireFormatTest {
    @Test
    void keysMatchInAnyCaseAndUnknownOnesAreSkipped() {
        ExtenderArgs args = read("""
                {"later": [{}], "pod": {"a": 1}, "NODENAMES": ["\\u0061", "é", "\\"],"], "nodes": {"Items": [{ }]}}""", ExtenderArgs.class);

        assertThat(args.pod().text()).isEqualTo("{\"a\": 1}");
        assertThat(args.nodeNames()).containsExactly("a", "é", "\"],");
        assertThat(args.nodeObjects()).extracting(RawObject::text).containsExactly("{ }");
        assertThat(read("""
                        {"podnamespace": "a", "podName": "b", "PodUid": "c", "NODE": "d"}""", ExtenderBindingArgs.class)).isEqualTo(new ExtenderBindingArgs("a", "b", "c", "d"));
    }

    @Test
    void goWritesAnEmptyListAsNull() {
        assertThat(read("{\"Nodes\":{\"items\":null}}", ExtenderArgs.class).nodeObjects())
                .isEmpty();
        assertThat(read("{\"Nodes\":{}}", ExtenderArgs.class).nodeObjects()).isEmpty();
    }

    @Test
    void victimsAreUidsOrWholePods() {
        ExtenderPreemptionArgs args = read("""
                {"NodeNameToMetaVictims": null, "NodeNameToVictims": {
                  "a": {"Pods": [{"UID": "1"}, {"metadata": {"name": "p", "uid": "2"}, "spec": {"x": "%s"}}]},
                  "b": {"Pods": null, "NumPDBViolations": 0},
                  "c": null}}""".formatted("x".repeat(10_000)), ExtenderPreemptionArgs.class);

        assertThat(args.nodeNameToVictims().values())
                .map(victims ->
                        victims.pods().stream().map(ProposedVictim::podUid).toList())
                .containsExactly(List.of("1", "2"), List.of(), List.of());
    }

    @Test
    void repliesHaveGosKeys() {
        assertThat(List.of(
                        new ExtenderFilterResult(null, List.of("a"), Map.of("b", "full"), Map.of(), ""),
                        new HostPriority("a", 10),
                        new ExtenderPreemptionResult(Map.of("a", new MetaVictims(1, List.of(new MetaPod("u")))))))
                .map(WireFormat.MAPPER::writeValueAsString)
                .containsExactly("""
                        {"NodeNames":["a"],"FailedNodes":{"b":"full"},"FailedAndUnresolvableNodes":{},"Error":""}""", """
                        {"Host":"a","Score":10}""", """
                        {"NodeNameToMetaVictims":{"a":{"NumPDBViolations":1,"Pods":[{"UID":"u"}]}}}""");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            null                         | the request must be a JSON object
            {"NodeNames":"a"}            | NodeNames must be a list
            {"NodeNames":["a",null]}     | NodeNames[1] must be a string
            {"NodeNames":[{}]}           | NodeNames[0] must be a string
            {"Nodes":{"items":[{},1]}}   | Nodes.items[1] must be an object
            {"Nodes":{"items":[null]}}   | Nodes.items[0] must be an object
            """)
    void aValueOfTheWrongTypeIsNamed(String body, String message) {
        assertThatThrownBy(() -> read(body, ExtenderArgs.class))
                .isInstanceOf(BadInput.class)
                .hasMessage(message);
    }

    @Test
    void aBodyCutAnywhereIsRefused() {
        byte[] body = "{\"Pod\":{},\"NodeNames\":[\"a\", \"\\\\b\"] }".getBytes(UTF_8);

        for (int length = 0; length < body.length; length++) {
            byte[] cut = Arrays.copyOf(body, length);
            assertThatThrownBy(() -> WireFormat.read(cut, ExtenderArgs.class)).isInstanceOf(BadInput.class);
        }
    }

    @Test
    void onlyUtf8IsRead() {
        assertThatThrownBy(() -> WireFormat.read("{\"Pod\":{}}".getBytes(UTF_16LE), ExtenderArgs.class))
                .hasMessage("the request must be in UTF-8");
    }

    @Test
    void aNameHasAtMost253Characters() {
        String body = "{\"NodeNames\":[\"%s\"]}";

        assertThat(read(body.formatted("n".repeat(253)), ExtenderArgs.class).nodeNames())
                .hasSize(1);
        assertThatThrownBy(() -> read(body.formatted("n".repeat(254)), ExtenderArgs.class))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining("exceeds the maximum allowed (253)");
    }

    @ParameterizedTest(name = "{0} nodes with {1} each")
    @CsvSource({"50001,0", "11,50000", "1,50001"})
    void victimsAreLimited(int nodes, int each) {
        String pods = String.join(",", Collections.nCopies(each, "{}"));
        String body = IntStream.range(0, nodes)
                .mapToObj(i -> "\"n" + i + "\":{\"Pods\":[" + pods + "]}")
                .collect(Collectors.joining(",", "{\"NodeNameToMetaVictims\":{", "}}"));

        assertThatThrownBy(() -> read(body, ExtenderPreemptionArgs.class))
                .isInstanceOf(BadInput.class)
                .hasMessageStartingWith("over the limit of " + Limits.NODES_PER_REQUEST);
    }

    private static <T> T read(String body, Class<T> type) {
        return WireFormat.read(body.getBytes(UTF_8), type);
    }
}
