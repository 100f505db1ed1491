package io.gpuberth.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatCode;

import ch.qos.logback.classic.Logger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;

/** The quick part of fuzzing, which needs no Jazzer. */
class SeedsTest {
    /** A scalar after a key, or a list or mapping that holds no other. */
    private static final Pattern VALUE =
            Pattern.compile("(?<=\":|: |=)(\"[^\"]*\"|[-\\w./]+)|\\[[^\\[\\]{}]*]|\\{[^\\[\\]{}]*}");

    private static final Logger LOG = (Logger) LoggerFactory.getLogger("io.gpuberth");

    @BeforeAll
    static void silenceTheRefusals() {
        LOG.setLevel(ch.qos.logback.classic.Level.ERROR);
    }

    @AfterAll
    static void restoreTheLog() {
        LOG.setLevel(null);
    }

    @ParameterizedTest
    @EnumSource
    void anOddValueAnywhereIsReadOrRefused(Target target) {
        for (String seed : target.seeds()) {
            survives(target, seed);
            for (MatchResult value : VALUE.matcher(seed).results().toList()) {
                for (String odd : Fuzz.ODD_VALUES) {
                    survives(target, seed.substring(0, value.start()) + odd + seed.substring(value.end()));
                }
            }
        }
    }

    private static void survives(Target target, String input) {
        assertThatCode(() -> target.read(input.getBytes(UTF_8))).as("%s", input).doesNotThrowAnyException();
    }
}
