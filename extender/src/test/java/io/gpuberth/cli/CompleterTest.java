package io.gpuberth.cli;

import static io.gpuberth.cli.CommandRun.MIXED_CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompleterTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ins                              | inspect :4
            explain --ne                     | --nearest :4
            explain -o j                     | json :4
            explain --output=t               | text :4
            explain --output = t             | text :4
            explain -f x                     | :0
            completion z                     | zsh :4
            inspect FILE b                   | biren-1 :4
            explain FILE -n vision o         | ocr over-quota :4
            doctor FILE -n re                | research :4
            inspect --cluster-file=absent a  | :4
            """)
    void completes(String words, String expected) {
        List<String> answer = Completer.complete(
                Berth.commandLine().getCommandSpec(),
                List.of(words.replace("FILE", MIXED_CLUSTER).split(" ")));

        assertThat(String.join(" ", answer)).isEqualTo(expected);
    }
}
