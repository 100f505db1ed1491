package io.gpuberth.scheduler.bind.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AllocationRecordTest {
    private static final List<Grant> GRANTS = List.of(new Grant("a/b", "main", Lifetime.APP, "card", 10, 30));
    private static final String TEXT = json(
            "{'version':1,'uid':'u','devices':[{'container':'main','resource':'a/b','id':'card','memory':10,'cores':30}]}");

    @Test
    void isWrittenAsEveryReleaseWroteIt() {
        assertThat(AllocationRecord.write("u", GRANTS)).isEqualTo(TEXT);
    }

    @Test
    void theFieldsOfALaterReleaseAreIgnored() {
        assertThat(AllocationRecord.read(TEXT.replace("{", json("{'later':[1],")), "u"))
                .isEqualTo(GRANTS);
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '`',
            value = {"'10'", "1.5", "true", "[10]", "-1", "4294967296"})
    void aDamagedSizeTakesTheWholeCard(String size) {
        List<String> defects = new ArrayList<>();

        assertThat(AllocationRecord.read(TEXT.replace("10", json(size)), "u", defects::add))
                .containsExactly(new Grant("a/b", "main", Lifetime.APP, "card", Integer.MAX_VALUE, 30));
        assertThat(defects).singleElement().asString().startsWith("memory is");
    }

    @Test
    void aNullEntryIsADefect() {
        List<String> defects = new ArrayList<>();

        assertThat(AllocationRecord.read(TEXT.replace("[", "[null,"), "u", defects::add))
                .isEqualTo(GRANTS);
        assertThat(defects).containsExactly("an entry has no id");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                  | not a record of version 1
            null                                | not a record of version 1
            []                                  | not a record of version 1
            {'uid':'u'}                         | not a record of version 1
            {'version':2,'uid':'u'}             | not a record of version 1
            {'version':'1','uid':'u'}           | version is
            {'version':1}                       | another pod
            {'version':1,'uid':'u','devices':7} | devices is
            {'version':1,                       | malformed JSON
            """)
    void aDamagedRecordIsAFault(String text, String words) {
        assertThatThrownBy(() -> AllocationRecord.read(json(text), "u"))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining(words);
    }

    private static String json(String text) {
        return text.replace('\'', '"');
    }
}
