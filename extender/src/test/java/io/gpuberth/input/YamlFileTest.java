package io.gpuberth.input;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class YamlFileTest {
    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            nothing                   | `# a comment`                   | []
            several documents         | ---~a: 1~---~---~b: 2~...       | [{"a":1},{"b":2}]
            JSON values in a row      | {"a":1}~{"b":2}                 | [{"a":1},{"b":2}]
            JSON with a last comma    | {"a":[1,],}                     | [{"a":[1]}]
            JSON with a comment       | // exported~{"a":1}             | [{"a":1}]
            flow style                | {a: b}                          | [{"a":"b"}]
            keys that are numbers     | 2: a                            | [{"2":"a"}]
            words stay words          | a: no~b: 2025-01-01~c: 12:30    | [{"a":"no","b":"2025-01-01","c":"12:30"}]
            anchors                   | a: &x [1]~b: *x                 | [{"a":[1],"b":[1]}]
            merge keys                | a: &x {p: 1}~b: {<<: *x, q: 2}  | [{"a":{"p":1},"b":{"p":1,"q":2}}]
            """)
    void reads(String name, String text, String documents) {
        JsonNode read = Json.MAPPER.createArrayNode().addAll(YamlFile.parse(text.replace('~', '\n')));

        assertThat(Json.parse(read.toString())).isEqualTo(Json.parse(documents));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            a tab for indentation  | a:~\tb: 1        | line 2: malformed YAML
            a no-break space       | a: 1~b:\u00A02~c: 3 | line 2 has a no-break space
            a key twice            | a: 1~a: 2        | duplicate key a
            a key twice in JSON    | {"a":1,~"a":2}   | line 2: malformed JSON (Duplicate
            JSON that is cut short | {"a":~[1         | line 2: malformed JSON
            an unknown anchor      | a: *x            | undefined alias x
            an anchor in itself    | a: &x [*x]       | anchors that expand without end
            a Java class as a tag  | !!java.io.File a | malformed YAML
            """)
    void refuses(String name, String text, String message) {
        assertThatThrownBy(() -> YamlFile.parse(text.replace('~', '\n')))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(ints = {Limits.JSON_DEPTH + 2, 20_000})
    void refusesDeepNesting(int depth) {
        assertThatThrownBy(() -> YamlFile.parse("- ".repeat(depth) + "a")).hasMessageContaining("more than 100 deep");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "? *a30\n: as a key"})
    void refusesASmallFileThatStandsForAHugeOne(String end) {
        String doubling = IntStream.rangeClosed(1, 30)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%d, *a%d]\n".formatted(i, i, i - 1, i - 1, i - 1))
                .collect(Collectors.joining("", "a0: &a0 [x]\n", end));

        assertThatThrownBy(() -> YamlFile.parse(doubling)).isInstanceOf(BadInput.class);
    }

    @ParameterizedTest(name = "{0}, byte order mark: {1}")
    @CsvSource({"UTF-8,false", "UTF-8,true", "UTF-16LE,true", "UTF-16BE,true", "windows-1252,false"})
    void readsAnyUsualEncoding(Charset encoding, boolean mark) throws IOException {
        Path file = Files.writeString(folder.resolve("a.yaml"), (mark ? "\uFEFF" : "") + "a: café\r\n", encoding);

        assertThat(YamlFile.read(file)).containsExactly(Json.object().put("a", "café"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
    void refusesUtf16WithoutItsMark(Charset encoding) throws IOException {
        Path file = Files.writeString(folder.resolve("a.yaml"), "a: b\r\n", encoding);

        assertThatThrownBy(() -> YamlFile.read(file)).hasMessageContaining("UTF-16 without a byte order mark");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a", "~{ x", "ü", "größe", "a – b", "名前", "🙂"})
    void takesUtf8ForNothingElse(String text) throws IOException {
        assertThat(YamlFile.text(Files.writeString(folder.resolve("a.yaml"), text)))
                .isEqualTo(text);
    }

    @Test
    void namesTheFile() {
        Path file = folder.resolve("absent.yaml");

        assertThatThrownBy(() -> YamlFile.read(file)).hasMessage(file + ": no such file");
        assertThatThrownBy(() -> YamlFile.read(folder)).hasMessageStartingWith(folder + ": cannot be read");
    }
}
