package io.gpuberth.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParameterException;

class BenchmarkOptionsTest {
    @Test
    void aPeerRunsOnlyItsCases() {
        var options = parse("--cases seven-sizes,nvidia --peer http://127.0.0.1:8080 --peer-cases nvidia");

        assertThat(options.cases).containsExactly(BenchmarkCase.SEVEN_SIZES, BenchmarkCase.NVIDIA);
        assertThat(options.extenders(BenchmarkCase.SEVEN_SIZES))
                .containsExactly(ExtenderKind.FLOOR, ExtenderKind.BERTH);
        assertThat(options.extenders(BenchmarkCase.NVIDIA))
                .containsExactly(ExtenderKind.FLOOR, ExtenderKind.BERTH, ExtenderKind.PEER);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --cases easy                                                | seven-sizes
            --runs 0                                                    | at least 1
            --nodes 10 --pods 41                                        | from 2 to 40 on 10 nodes
            --pods 1                                                    | from 2 to 4000
            --peer-command run                                          | need --peer
            --peer localhost:8080                                       | an address like
            --peer http://127.0.0.1:1 --cases quota --peer-cases nvidia | among --cases
            --peer http://127.0.0.1:1 --peer-config missing.yaml        | missing.yaml
            --peer http://127.0.0.1:1                                   | separate clusters
            """)
    void aMistakeIsNamed(String arguments, String message) {
        assertThatThrownBy(() -> parse(arguments))
                .isInstanceOf(ParameterException.class)
                .hasMessageContaining(message);
    }

    private static BenchmarkOptions parse(String arguments) {
        return BenchmarkOptions.parse(arguments.split(" ", -1));
    }
}
