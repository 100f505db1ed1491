package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.NodeMatcher.Mismatch;
import io.gpuberth.kube.NodeMatcher.NodeRule;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The expected values follow Kubernetes' Toleration.ToleratesTaint, labels.NewRequirement and nodeaffinity package. */
class NodeMatcherTest {
    private static final String CORDON_TAINT = "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}";

    @ParameterizedTest(name = "{0} under {1}")
    @CsvSource(delimiter = '|', textBlock = """
            {key: gpu, value: a}                   | {key: gpu, value: a, effect: NoSchedule}    | true
            {key: gpu, operator: Equal, value: b}  | {key: gpu, value: a, effect: NoSchedule}    | false
            {key: gpu}                             | {key: gpu, effect: NoExecute}               | true
            {key: other, operator: Exists}         | {key: gpu, effect: NoExecute}               | false
            {operator: Exists}                     | {key: gpu, value: a, effect: NoSchedule}    | true
            {operator: Exists, effect: NoExecute}  | {key: gpu, value: a, effect: NoSchedule}    | false
            {key: gpu, operator: In, value: a}     | {key: gpu, value: a, effect: NoSchedule}    | false
            {key: sla, operator: Gt, value: "90"}  | {key: sla, value: "95", effect: NoSchedule} | true
            {key: sla, operator: Gt, value: "95"}  | {key: sla, value: "95", effect: NoSchedule} | false
            {key: sla, operator: Lt, value: "100"} | {key: sla, value: "95", effect: NoSchedule} | true
            {key: other}                           | {key: gpu, effect: PreferNoSchedule}        | true
            {key: other}                           | {key: gpu}                                  | true
            """)
    void taints(String toleration, String taint, boolean expected) {
        assertThat(pod("tolerations: [" + toleration + "]").matches(node("{taints: [" + taint + "]}")))
                .isEqualTo(expected);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            [{matchExpressions: [{key: rack, operator: In, values: ["6", "7"]}]}]          | true
            [{matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}]              | true
            [{matchExpressions: [{key: zone, operator: NotIn}]}]                           | false
            [{matchExpressions: [{key: rack, operator: Exists}]}]                          | true
            [{matchExpressions: [{key: rack, operator: Exists, values: ["7"]}]}]           | false
            [{matchExpressions: [{key: rack, operator: DoesNotExist}]}]                    | false
            [{matchExpressions: [{key: rack, operator: Gt, values: ["6"]}]}]               | true
            [{matchExpressions: [{key: rack, operator: Gt, values: ["6", "8"]}]}]          | false
            [{matchExpressions: [{key: rack, operator: Gt, values: [six]}]}]               | false
            [{matchExpressions: [{key: rack, operator: Lt, values: ["7"]}]}]               | false
            [{matchExpressions: [{key: rack, operator: Lt, values: ["9000000000000000000"]}]}] | true
            [{}, {matchFields: [{key: metadata.name, operator: In, values: [one]}]}]       | true
            [{matchFields: [{key: metadata.name, operator: NotIn, values: [one]}]}]        | false
            [{matchFields: [{key: metadata.name, operator: In, values: [one, two]}]}]      | false
            [{}]                                                                           | false
            []                                                                             | false
            """)
    void requiredAffinity(String terms, boolean expected) {
        NodeMatcher pod = pod(affinity(terms));

        assertThat(pod.matches(node("{}"))).isEqualTo(expected);
        assertThat(pod.selects(node("{unschedulable: true}"))).isEqualTo(expected);
    }

    @Test
    void everyMismatchIsListedAndACordonOnlyOnce() {
        NodeFacts node = node("{unschedulable: true, taints: [" + CORDON_TAINT + ", {key: gpu, effect: NoExecute}]}");

        assertThat(pod("nodeSelector: {rack: x}\n" + affinity("[{}]")).mismatches(node))
                .containsExactly(
                        new Mismatch(NodeRule.CORDON, null),
                        new Mismatch(NodeRule.TAINT, new NodeTaint("gpu", "", "NoExecute")),
                        new Mismatch(NodeRule.NODE_SELECTOR, null),
                        new Mismatch(NodeRule.NODE_AFFINITY, null));
        assertThat(pod("nodeSelector: {rack: '7'}\ntolerations: [{operator: Exists}]")
                        .mismatches(node))
                .isEmpty();
    }

    @Test
    void theTaintOfALiftedCordonStillKeepsPodsOff() {
        assertThat(pod("{}").mismatches(node("{taints: [" + CORDON_TAINT + "]}")))
                .containsExactly(new Mismatch(NodeRule.TAINT, NodeTaint.read(yaml(CORDON_TAINT))));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            [{operator: Exists}, {key: gpu, tolerationSeconds: 0}]   | true
            [{key: gpu, tolerationSeconds: 0}, {operator: Exists}]   | false
            [{key: other, tolerationSeconds: 0}, {operator: Exists}] | true
            []                                                       | false
            """)
    void theFirstTolerationThatMatchesSetsTheTimeLimit(String tolerations, boolean expected) {
        assertThat(pod("tolerations: " + tolerations).toleratesForever(new NodeTaint("gpu", "", "NoExecute")))
                .isEqualTo(expected);
    }

    private static String affinity(String terms) {
        return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " + terms
                + "}}}";
    }

    private static NodeMatcher pod(String spec) {
        return new NodeMatcher(yaml(spec));
    }

    private static NodeFacts node(String spec) {
        return new FactsReader(List.of())
                .node(yaml("{metadata: {name: one, labels: {rack: '7'}}, spec: " + spec + "}"));
    }

    private static JsonNode yaml(String text) {
        return YamlFile.parse("value:\n" + text.indent(2)).get(0).path("value");
    }
}
