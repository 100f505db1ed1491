package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchedulerConfigCommandTest {
    @ParameterizedTest
    @CsvSource({
        "default-scheduler.yaml, --scheduler-kubeconfig, /etc/kubernetes/scheduler.conf",
        "second-scheduler.yaml, --scheduler-name, berth"
    })
    void theShippedFilesAreWhatTheCommandPrints(String file, String flag, String value) throws IOException {
        assertThat(Files.readString(Path.of("../scheduler-config", file)))
                .as("regenerate it with: ./berth scheduler-config %s %s", flag, value)
                .isEqualTo(CommandRun.berth("scheduler-config", flag, value).out());
    }

    @Test
    void httpsNamesTheSchedulersCertificates() {
        CommandRun run = CommandRun.berth(
                "scheduler-config",
                "--url",
                "https://berth.example:8765/",
                "--scheduler-tls-dir",
                "/pki/",
                "--score-cpu-pods",
                "-o",
                "json");

        assertThat(Json.parse(run.out()).path("extenders")).hasSize(2).allSatisfy(extender -> {
            assertThat(extender.path("urlPrefix").asString()).isEqualTo("https://berth.example:8765");
            assertThat(Json.texts(extender.path("tlsConfig"), key -> true))
                    .isEqualTo(Map.of("caFile", "/pki/ca.crt", "certFile", "/pki/tls.crt", "keyFile", "/pki/tls.key"));
        });
    }

    @ParameterizedTest
    @CsvSource({
        "--url, localhost:8765, is not a URL",
        "--url, https://berth.example, --scheduler-tls-dir",
        "--scheduler-name, Two Words, --scheduler-name"
    })
    void aBadFlagIsNamed(String flag, String value, String said) {
        CommandRun run = CommandRun.berth("scheduler-config", flag, value);

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.err()).contains(said);
        assertThat(run.out()).isEmpty();
    }
}
