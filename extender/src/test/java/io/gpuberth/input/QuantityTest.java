package io.gpuberth.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantityTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            plain                    | 4      | 4          | 4000
            with a sign and spaces   | ' +4 ' | 4          | 4000
            zero                     | 0      | 0          | 0
            decimal suffix           | 4k     | 4000       | 4000000
            binary suffix            | 4Ki    | 4096       | 4096000
            fraction of a suffix     | 1.5Gi  | 1610612736 | 1610612736000
            exponent                 | 1e3    | 1000       | 1000000
            negative exponent        | 15E-1  | 2          | 1500
            tiny exponent rounds up  | 1e-5000 | 1         | 1
            thousandths              | 500m   | 1          | 500
            billionths round up      | 1n     | 1          | 1
            no digit before the dot  | .5     | 1          | 500
            no digit after the dot   | 5.     | 5          | 5000
            """)
    void reads(String name, String text, long units, long millis) {
        assertThat(List.of(Quantity.units(text), Quantity.millis(text))).containsExactly(units, millis);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1E", "8Ei", "1e999", "1e1002", "1e2000000000", "99999999999999999999"})
    void capsWhatCouldOverflowASum(String text) {
        assertThat(Quantity.units(text)).isEqualTo(Quantity.MAX);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "-1", "4GB", "4gi", "4K", "4 Gi", "1,5", "0x10", "1e", "1e3k", "\u0664"})
    void refuses(String text) {
        assertThatThrownBy(() -> Quantity.units(text))
                .isInstanceOf(BadInput.class)
                .hasMessage("\"" + text + "\" is not a quantity such as 4, 4k or 4Gi");
    }

    @Test
    void aWholeNumberMayBeWrittenWithAFractionThatCancels() {
        assertThat(Stream.of("2000m", "2.0", "0.002k").map(Quantity::whole)).containsOnly(2L);
        assertThatThrownBy(() -> Quantity.whole("1500m")).hasMessage("\"1500m\" is not a whole number");
    }
}
