package io.gpuberth.model.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LeftoverValuesTest {
    /** The expected worths are the exact duals, worked out by hand. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a size that fits twice is worth half,      40, 100, 40,   0, 45, 0.5",
        "a rest that nothing fits is worthless,     40, 100, 40,   0, 39, 0",
        "plenty of rests make small pods free,      80, 100, 15,  20, 20, 0",
        "the large pod then pays for the device,    80, 100, 15,  20, 80, 1",
        "too few rests make small pods pay,         80,  20, 20, 200, 20, 0.2",
    })
    void worth(String name, int size, int pods, int otherSize, int otherPods, int room, double worth) {
        long[] bySize = new long[LeftoverValues.STEPS];
        bySize[size] += pods;
        bySize[otherSize] += otherPods;

        assertThat(new LeftoverValues(bySize).worth(room)).isCloseTo(worth, within(0.05));
    }
}
