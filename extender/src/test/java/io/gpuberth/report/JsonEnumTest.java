package io.gpuberth.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.explain.Explanation;
import io.gpuberth.report.inspect.NodeReport;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class JsonEnumTest {
    static Stream<Arguments> releasedValues() {
        return Stream.of(
                Arguments.of(Finding.Severity.class, "problem warning skipped ok"),
                Arguments.of(NodeReport.Health.class, "healthy unhealthy cordoned unsupported"),
                Arguments.of(
                        NodeReport.PartitioningState.class,
                        "ready repartitioning failed mismatch unreadable unsupported"),
                Arguments.of(NodeReport.PodStage.class, "binding starting running terminating"),
                Arguments.of(Explanation.PodVerdict.class, "placed finished fits blocked"),
                Arguments.of(
                        Explanation.CauseCode.class,
                        "invalid-request unknown-resource terminating scheduling-gates node-name no-scheduler scheduler-error wrong-scheduler"),
                Arguments.of(
                        Explanation.RemedyKind.class,
                        "smaller-request fewer-constraints quota pods-ending outside-berth repartition"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void releasedValues(Class<?> type, String values) {
        assertThat(Json.MAPPER
                        .valueToTree(type.getEnumConstants())
                        .valueStream()
                        .map(value -> value.asString()))
                .startsWith(values.split(" "));
    }
}
