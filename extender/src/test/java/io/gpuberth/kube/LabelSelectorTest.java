package io.gpuberth.kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LabelSelectorTest {
    private static final Map<String, String> LABELS =
            Map.of("pool", "trial", "example.com/zone", "b", "cards", "8", "blank", "");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ''                                      | true
        pool=trial                              | true
        ' pool == trial '                       | true
        pool=other                              | false
        pool!=other                             | true
        absent!=x                               | true
        pool                                    | true
        !pool                                   | false
        ! absent                                | true
        blank=                                  | true
        example.com/zone in (a, b),pool=trial   | true
        example.com/zone notin (a,b)            | false
        cards>4,cards<9                         | true
        pool=trial,cards>8                      | false
        """)
    void selectsAsKubectlDoes(String text, boolean matches) {
        assertThat(LabelSelector.parse(text).orElseThrow().matches(LABELS)).isEqualTo(matches);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pool: trial",
                "pool=trial,",
                "pool=trial, ",
                ",",
                "=x",
                "a=b=c",
                "a in b",
                "a in (b c)",
                "a>x",
                "{\"a\":\"b\"}",
                "a=b c=d",
                "!a=b"
            })
    void refusesWhatIsNoSelector(String text) {
        assertThat(LabelSelector.parse(text)).isEmpty();
    }
}
