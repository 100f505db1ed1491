package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.YamlFile;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PodRequestsTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        no status yet            | 2 | {}                                                                                                                          | 2000
        growing                  | 4 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}]}                                                            | 4000
        shrinking                | 1 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}]}                                                            | 2000
        allocated, not applied   | 1 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}, allocatedResources: {cpu: 3}}]}                              | 3000
        infeasible               | 9 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}], conditions: [{type: PodResizePending, reason: Infeasible}]} | 2000
        infeasible, up to 1.32   | 9 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}], resize: Infeasible}                                        | 2000
        deferred                 | 9 | {containerStatuses: [{name: a, resources: {requests: {cpu: 2}}}], conditions: [{type: PodResizePending, reason: Deferred}]}   | 9000
        status of another        | 1 | {containerStatuses: [{name: b, resources: {requests: {cpu: 2}}}]}                                                            | 1000
        """)
    void aResizeCountsAsTheSchedulerCountsIt(String name, int cpus, String status, long milliCpu) {
        JsonNode pod = YamlFile.parse(
                        "{spec: {containers: [{name: a, resources: {limits: {nvidia.com/gpu: 1}, requests: {cpu: %d}}}]}, status: %s}"
                                .formatted(cpus, status))
                .get(0);

        assertThat(PodRequests.of(pod, fault -> {})).isEqualTo(Map.of("cpu", milliCpu, "nvidia.com/gpu", 1L));
    }
}
