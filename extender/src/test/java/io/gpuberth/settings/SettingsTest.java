package io.gpuberth.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            the default                   | ''  | ''  | ''  | 30
            the file over the default     | 10s | ''  | ''  | 10
            a variable over the file      | 10s | 11s | ''  | 11
            a flag over a variable        | 10s | 11s | 12s | 12
            an empty variable is not set  | 10s | ' ' | ''  | 10
            """)
    void precedence(String name, String inFile, String variable, String flag, long seconds) throws IOException {
        Settings settings = Settings.load(
                Map.of("scheduler-timeout", flag),
                Map.of("BERTH_SCHEDULER_TIMEOUT", variable, "BERTH_CONFIG", file("scheduler-timeout: " + inFile)));

        assertThat(settings.get(Catalog.SCHEDULER_TIMEOUT)).hasSeconds(seconds);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource(delimiter = '|', textBlock = """
            pod-metrics           | Yes        | true
            pod-metrics           | off        | false
            log-format            | JSON       | json
            audit-interval        | 1h30m      | PT1H30M
            audit-interval        | 90 s       | PT1M30S
            listen                | :80        | 0.0.0.0:80
            listen                | [::1]:8765 | [::1]:8765
            repartition-max-nodes | ' 3 '      | 3
            """)
    void reads(String name, String text, String value) {
        Setting<?> setting = Catalog.all().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();

        assertThat(Settings.load(Map.of(name, text), Map.of()).get(setting).toString())
                .isEqualTo(value);
    }

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource(delimiter = '|', textBlock = """
            node-policy           | tight   | one of
            pod-metrics           | maybe   | true or false
            log-level             | trace   | one of debug, info, warn, error
            scheduler-timeout     | 30      | a duration of at least 5s with its unit
            scheduler-timeout     | 4s      | a duration of at least 5s with its unit
            listen                | 8765    | HOST:PORT
            listen                | a:65536 | HOST:PORT
            repartition-max-nodes | 0       | a whole number from 1 to 1000
            amd-profiles          | mine    | NAMESPACE/NAME
            """)
    void aMalformedValueNamesItsOriginAndWhatIsAllowed(String name, String text, String allowed) throws IOException {
        String cause = ": \"" + text + "\" is not " + allowed;
        String variable = "BERTH_" + name.toUpperCase(Locale.ROOT).replace('-', '_');
        String file = file(name + ": " + text);

        assertThatThrownBy(() -> Settings.load(Map.of(name, text), Map.of()))
                .hasMessageStartingWith("--" + name + cause);
        assertThatThrownBy(() -> Settings.load(Map.of(), Map.of(variable, text)))
                .hasMessageStartingWith(variable + cause);
        assertThatThrownBy(() -> Settings.load(Map.of("config", file), Map.of()))
                .hasMessageStartingWith(file + ": " + name + cause);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a misspelt key         | nodePolicy: spread    | unknown setting "nodePolicy". Did you mean node-policy? The settings are: kubeconfig,
            a file within the file | config: other.yaml    | unknown setting "config"
            a list for one value   | log-format: [json]    | log-format: expected one of text, json, not a list
            a later version        | version: 2            | version: "2" is not 1
            no mapping             | node-policy=spread    | expected one mapping of settings
            bad though overridden  | log-level: loud       | log-level: "loud" is not one of
            """)
    void refusesAFileWith(String name, String text, String message) throws IOException {
        String file = file(text);

        assertThatThrownBy(() -> Settings.load(Map.of("config", file, "log-level", "info"), Map.of()))
                .isInstanceOf(BadInput.class)
                .hasMessageStartingWith(file + ": " + message);
    }

    @Test
    void aWholeNumberInAFileMayHaveAPoint() throws IOException {
        String file = file("{\"version\": 1.0, \"repartition-max-nodes\": 20.0}");

        assertThat(Settings.load(Map.of("config", file), Map.of()).get(Catalog.REPARTITION_MAX_NODES))
                .isEqualTo(20);
    }

    @Test
    void refusesAnUnknownVariable() {
        assertThatThrownBy(() -> Settings.load(Map.of(), Map.of("BERTH_LOGLEVEL", "info")))
                .hasMessageStartingWith("unknown variable \"BERTH_LOGLEVEL\". Did you mean BERTH_LOG_LEVEL?")
                .hasMessageContaining("BERTH_NODE_POLICY");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "BERTH_SERVICE_HOST",
                "BERTH_SERVICE_PORT",
                "BERTH_SERVICE_PORT_HTTPS",
                "BERTH_PORT",
                "BERTH_PORT_443_TCP",
                "BERTH_PORT_443_TCP_ADDR",
                "BERTH_METRICS_SERVICE_HOST",
                "BERTH_METRICS_PORT_9090_TCP_PROTO",
                "PATH"
            })
    void ignoresTheKubeletsServiceLinks(String variable) {
        Settings settings = Settings.load(Map.of(), Map.of(variable, "tcp://192.0.2.1:443"));

        assertThat(Catalog.all())
                .allSatisfy(each -> assertThat(settings.find(each))
                        .isEqualTo(Settings.defaults().find(each)));
    }

    @Test
    void noSettingCanBeSetByAServiceLink() {
        assertThat(Catalog.all())
                .extracting(Setting::variable)
                .doesNotHaveDuplicates()
                .noneMatch(name -> name.endsWith("_PORT") || name.contains("_SERVICE_"));
    }

    private String file(String text) throws IOException {
        return Files.writeString(folder.resolve("settings.yaml"), text).toString();
    }
}
