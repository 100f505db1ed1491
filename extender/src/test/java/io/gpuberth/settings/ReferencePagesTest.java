package io.gpuberth.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.server.Wiring;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ReferencePagesTest {
    private static final Path DOCS = Path.of("..", "docs");
    private static final Pattern METRIC = Pattern.compile("\"(berth[._][a-z_.]+)\"");
    private static final Pattern PUBLISHES = Pattern.compile("Gauges|io\\.micrometer");

    @Test
    void everySettingHasARowWithItsDefault() throws IOException {
        List<String[]> rows = Files.readAllLines(DOCS.resolve("settings.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.split("\\|", -1))
                .toList();
        Map<String, String> documented = new TreeMap<>();
        rows.forEach(row -> Text.list(row[1].replace("`", ""))
                .forEach(name -> documented.put(name, row[2].replace("`", "").strip())));
        Map<String, String> real = new TreeMap<>();
        Catalog.all().forEach(setting -> real.put(setting.name(), setting.fallback()));
        Catalog.SECTIONS.forEach(section -> real.put(section, ""));

        assertThat(documented).containsExactlyInAnyOrderEntriesOf(real);
    }

    @Test
    void theChartsSchemaListsEverySettingAndNoOther() throws IOException {
        JsonNode settings = Json.parse(Files.readString(Path.of("..", "deploy", "helm", "berth", "values.schema.json")))
                .at("/properties/settings");
        List<String> real = new ArrayList<>(Catalog.SECTIONS);
        real.add("version");
        Catalog.all().forEach(setting -> real.add(setting.name()));

        assertThat(settings.path("properties").propertyNames()).containsExactlyInAnyOrderElementsOf(real);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            vendors    | nvidia
            amd-models | MI300X
            """)
    void theChartsSchemaListsEveryFieldOfASection(String section, String name) throws IOException {
        JsonNode fields = Json.parse(Files.readString(Path.of("..", "deploy", "helm", "berth", "values.schema.json")))
                .at("/properties/settings/properties/" + section + "/items/properties");
        JsonNode misspelt = YamlFile.parse("{%s: [{name: %s, misspelt: 1}]}".formatted(section, name))
                .get(0);

        Throwable refusal = catchThrowable(() -> Wiring.vendors(Settings.load(Map.of(), Map.of(), misspelt)));

        assertThat(refusal.getMessage().replaceFirst(".*the fields are ", "").split(", "))
                .containsExactlyInAnyOrderElementsOf(fields.propertyNames());
    }

    /** From the sources, since some series appear only with a vendor or a setting. */
    @Test
    void everyMetricIsNamed() throws IOException {
        String page = Files.readString(DOCS.resolve("metrics.md"));
        List<String> metrics = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of("src", "main", "java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String source = Files.readString(file);
                if (PUBLISHES.matcher(source).find()) {
                    METRIC.matcher(source)
                            .results()
                            .forEach(found -> metrics.add(found.group(1).replace('.', '_')));
                }
            }
        }

        assertThat(metrics).contains("berth_requests", "berth_device_info");
        assertThat(metrics)
                .filteredOn(name ->
                        Stream.of("", "_total", "_seconds").noneMatch(end -> page.contains("`" + name + end + "`")))
                .as("metrics that docs/metrics.md lacks")
                .isEmpty();
    }
}
