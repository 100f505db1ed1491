package io.gpuberth.kube.live;

import static io.gpuberth.kube.live.KubeconfigFixture.EXEC_VERSION;
import static io.gpuberth.kube.live.KubeconfigFixture.SECRET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfigBuilder;
import io.fabric8.kubernetes.client.Config;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class ExecPluginTest {
    /** Its token is the number of times that it has run. */
    private static final String COUNTING = "echo >> runs; credential '{\"token\":\"'$(grep -c '' runs)'\"%s}'";

    @TempDir
    Path folder;

    private KubeconfigFixture file;

    @BeforeEach
    void start() {
        file = new KubeconfigFixture(folder, "https://127.0.0.1:1");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            echo SECRET; echo SECRET >&2; exit 3                         | exited with 3
            credential '{"token":"SECRET"}'; exit 1                      | exited with 1
            echo SECRET; kill -9 $$                                      | exited with 137
            echo SECRET                                                  | printed no ExecCredential
            echo Warning; credential '{"token":"SECRET"}'                | printed no ExecCredential
            credential '{"token":"SECRET"}' >&2                          | printed no ExecCredential
            credential '{"token":SECRET}'                                | printed no ExecCredential
            credential '{"clientKeyData":"SECRET"}'                      | printed no ExecCredential
            credential '{"token":"t","expirationTimestamp":"SECRET"}'    | printed no ExecCredential
            echo '{"apiVersion":"SECRET","status":{"token":"SECRET"}}'   | printed no ExecCredential
            credential '{"clientKeyData":"SECRET","clientCertificateData":"SECRET"}' | client-certificate and client-key
            exec yes SECRET                                              | exited with
            """)
    void aFailureIsNamedWithoutWhatWasPrinted(String script, String cause) throws IOException {
        file.plugin(script.replace("SECRET", SECRET)).putArray("args").add(SECRET);

        assertThatThrownBy(file::load)
                .isInstanceOf(BadInput.class)
                .hasNoCause()
                .hasMessageContaining(cause)
                .hasMessageNotContaining(SECRET);
    }

    @Test
    void aPluginThatCannotRunIsNamed() throws IOException {
        ObjectNode exec = file.plugin("").put("command", "./absent --token " + SECRET);
        assertThatThrownBy(file::load)
                .hasMessageContaining("./absent could not be started")
                .hasMessageNotContaining(SECRET);

        exec.put("interactiveMode", "Always");
        assertThatThrownBy(file::load).hasMessageContaining("needs a terminal");
    }

    @Test
    void aPluginThatHangsIsGivenUpOn() {
        var exec = new ExecConfigBuilder()
                .withApiVersion(EXEC_VERSION)
                .withCommand("sleep")
                .withArgs("60")
                .build();

        assertThatThrownBy(() -> ExecPlugin.run(exec, Config.empty(), new Cluster(), Duration.ofSeconds(1)))
                .hasMessageContaining("sleep did not end within 1 s");
    }

    @Test
    void getsItsArgumentsVariablesAndClusterAndMayWarn() throws IOException {
        ObjectNode exec = file.plugin("""
                echo "$1|$EXTRA" > given; echo "$KUBERNETES_EXEC_INFO" > info
                echo deprecated >&2; credential '{"token":"t"}'""").put("provideClusterInfo", true);
        exec.putArray("args").add("a $HOME; b");
        exec.putArray("env").addObject().put("name", "EXTRA").put("value", "c");
        file.cluster
                .putArray("extensions")
                .addObject()
                .put("name", "client.authentication.k8s.io/exec")
                .putObject("extension")
                .put("audience", "d");

        assertThat(file.load().latest().headers).containsExactly(Map.entry("Authorization", "Bearer t"));
        assertThat(folder.resolve("given")).hasContent("a $HOME; b|c");
        assertThat(Json.parse(Files.readString(folder.resolve("info"))))
                .isEqualTo(Json.parse("""
                {"apiVersion": "%s", "kind": "ExecCredential", "spec": {"interactive": false,
                 "cluster": {"server": "https://127.0.0.1:1", "config": {"audience": "d"}}}}""".formatted(EXEC_VERSION)));
    }

    @Test
    void runsAgainOnlyWhenItsTokenHasExpired() throws IOException {
        Instant expiry = Instant.parse("2100-01-01T00:00:00Z");
        file.plugin(COUNTING.formatted(",\"expirationTimestamp\":\"" + expiry + "\""));
        Credentials credentials = file.load();

        assertThat(credentials.validAt(expiry.minusSeconds(1)).headers)
                .containsExactly(Map.entry("Authorization", "Bearer 1"));
        assertThat(credentials.validAt(expiry).headers).containsExactly(Map.entry("Authorization", "Bearer 2"));
    }

    @Test
    void aBurstOfRefusalsRunsItOnce() throws IOException {
        try (StubApi stub = new StubApi()) {
            stub.handler = exchange -> StubApi.reply(
                    exchange,
                    exchange.getRequestHeaders().getFirst("Authorization").equals("Bearer 1") ? 401 : 200,
                    "{}");
            file.cluster.put("server", "http://127.0.0.1:" + stub.port());
            file.plugin(COUNTING.formatted(""));
            try (KubeApi api = new KubeApi(file.load())) {
                Stream.generate(() -> api.get("/a")).limit(10).toList().forEach(CompletableFuture::join);
            }
        }

        assertThat(Files.readAllLines(folder.resolve("runs"))).hasSize(2);
    }

    @Test
    void doesNotRunBesideATokenNorToListContexts() throws IOException {
        file.plugin(COUNTING.formatted(""));
        assertThat(KubeConfigs.contextNames(file.write())).containsExactly("c");
        file.user.put("token", "t");

        assertThat(file.load().latest().headers).containsExactly(Map.entry("Authorization", "Bearer t"));
        assertThat(folder.resolve("runs")).doesNotExist();
    }
}
