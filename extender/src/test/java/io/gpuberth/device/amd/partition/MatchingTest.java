package io.gpuberth.device.amd.partition;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.NodeFacts;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MatchingTest {
    private static final NodeFacts NODE = new NodeFacts(
            "n",
            "u",
            1,
            Map.of("rack", "7"),
            Map.of(),
            Map.of(),
            Map.of(),
            List.of(
                    new NodeFacts.Taint("gpu", "yes", "NoSchedule"),
                    new NodeFacts.Taint("soft", "", "PreferNoSchedule")),
            false,
            "");

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', textBlock = """
            '{key: gpu, value: "yes"}'                | ''                                                               | true
            '{key: gpu, value: "no"}'                 | ''                                                               | false
            '{operator: Exists, effect: NoExecute}'   | ''                                                               | false
            '{operator: Exists}'                      | '{matchExpressions: [{key: rack, operator: Gt, values: ["6"]}]}' | true
            '{operator: Exists}'                      | '{matchExpressions: [{key: rack, operator: DoesNotExist}]}'      | false
            '{operator: Exists}'                      | '{}, {matchFields: [{key: metadata.name, operator: In, values: [n]}]}' | true
            '{operator: Exists}'                      | '{}'                                                             | false
            """)
    void aPodIsAdmittedAsTheSchedulerWould(String toleration, String terms, boolean expected) {
        String affinity = terms.isEmpty()
                ? ""
                : "\naffinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ["
                        + terms + "]}}}";
        PodSpec pod = Json.MAPPER.treeToValue(
                YamlFile.parse("tolerations: [" + toleration + "]" + affinity).get(0), PodSpec.class);
        assertThat(Matching.admits(pod, NODE)).isEqualTo(expected);
    }
}
