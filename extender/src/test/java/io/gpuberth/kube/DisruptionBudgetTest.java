package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.YamlFile;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DisruptionBudgetTest {
    private static final PodFacts POD = new FactsReader(List.of())
            .pod(YamlFile.parse("metadata: {namespace: a, name: p, labels: {app: web}}")
                    .get(0));

    @ParameterizedTest(name = "in {0}: {1} {2}")
    @CsvSource(delimiter = '|', textBlock = """
            a | {selector: {matchLabels: {app: web}}}                                       | {}      | true
            b | {selector: {matchLabels: {app: web}}}                                       | {}      | false
            a | {selector: {matchLabels: {app: web, tier: front}}}                          | {}      | false
            a | {selector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}} | {}      | true
            a | {selector: {}}                                                              | {}      | true
            a | {selector: null}                                                            | {}      | false
            a | {}                                                                          | {}      | false
            a | {selector: {matchLabels: {app: web}}}                                       | {p: ""} | false
            """)
    void coversThePodsThatItSelectsAndHasNotCountedYet(
            String namespace, String spec, String disrupted, boolean expected) {
        String budget = "metadata: {namespace: %s, name: b}\nspec: %s\nstatus: {disruptedPods: %s}"
                .formatted(namespace, spec, disrupted);

        assertThat(DisruptionBudget.read(YamlFile.parse(budget).get(0)).covers(POD))
                .isEqualTo(expected);
    }
}
