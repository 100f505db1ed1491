package io.gpuberth.kube.live;

import static io.gpuberth.kube.live.KubeconfigFixture.SECRET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.input.Json;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LoginIT {
    private ControlPlane plane;
    private KubeconfigFixture file;

    @BeforeAll
    void start() {
        plane = ControlPlane.start();
    }

    @BeforeEach
    void copyTheAdministratorsKubeconfig(@TempDir Path folder) {
        JsonNode admin = YAMLMapper.shared().readTree(plane.kubeconfig());
        file = new KubeconfigFixture(folder, "");
        file.cluster.setAll((ObjectNode) admin.at("/clusters/0/cluster"));
        file.user.setAll((ObjectNode) admin.at("/users/0/user"));
    }

    @AfterAll
    void stop() {
        if (plane != null) {
            plane.close();
        }
    }

    @Test
    void theServerSeesTheImpersonatedUser() throws IOException {
        file.user.setAll((ObjectNode) Json.parse("""
                {"as": "Łucja", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": {"example.com/a b": ["x", "y"]}}"""));

        try (KubeApi api = new KubeApi(file.load())) {
            assertThat(api.post("/apis/authentication.k8s.io/v1/selfsubjectreviews", Map.of())
                            .join()
                            .at("/status/userInfo"))
                    .isEqualTo(Json.parse("""
                            {"username": "Łucja", "uid": "7", "groups": ["a,b", "c", "system:authenticated"],
                             "extra": {"example.com/a b": ["x", "y"]}}"""));
        }
        assertThat(run("inspect").err()).contains("lack the right to list");
    }

    @Test
    void aRefusedImpersonationIsNamed() throws IOException {
        plane.api().post("/api/v1/namespaces/default/serviceaccounts", "{\"metadata\":{\"name\":\"plain\"}}");
        JsonNode token = YAMLMapper.shared()
                .readTree(plane.kubeconfigOf("default", "plain"))
                .at("/users/0/user/token");
        file.user.removeAll().put("as", "jane").set("token", token);

        assertThat(run("inspect").err()).contains("`as` was refused", "jane").doesNotContain("lack the right");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "inspect",
                "explain a",
                "doctor",
                "partition list",
                "partition plan --profile p a",
                "release-pods"
            })
    void aFailedLoginIsNotBlamedOnRights(String command) throws IOException {
        for (String token : List.of(SECRET, "")) {
            file.user.removeAll().put("token", token);

            CommandRun run = run(command);

            assertThat(run.exitCode()).as(run.toString()).isEqualTo(1);
            assertThat(run.out() + run.err())
                    .contains("login failed", "does not accept your credentials")
                    .doesNotContain("right", SECRET);
        }
    }

    @Test
    void serveLogsAFailedLoginAndNothingThatAPluginPrints() throws IOException {
        file.user.removeAll();
        file.plugin("""
                echo SECRET >&2; credential '{"token":"SECRET"}'""".replace("SECRET", SECRET));

        try (BerthProcess berth = BerthProcess.launch(file.write(), "--log-level", "debug")) {
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> berth.process().log().contains("Cannot watch pods"));

            assertThat(berth.process().log()).contains("login failed").doesNotContain(SECRET, "right");
        }
    }

    @Test
    void serveLogsNothingThatAnOpenIdProviderAnswers() throws IOException {
        try (StubApi provider = new StubApi()) {
            String issuer = "http://127.0.0.1:" + provider.port();
            provider.handler = exchange -> StubApi.reply(
                    exchange,
                    exchange.getRequestMethod().equals("GET") ? 200 : 400,
                    "{\"token_endpoint\": \"%s/token\", \"error\": \"%s\"}".formatted(issuer, SECRET));
            file.user
                    .removeAll()
                    .putObject("auth-provider")
                    .put("name", "oidc")
                    .putObject("config")
                    .put("idp-issuer-url", issuer)
                    .put("client-id", "berth")
                    .put("id-token", "e30." + KubeconfigFixture.base64("{\"exp\":1}") + ".e30")
                    .put("refresh-token", SECRET);

            try (BerthProcess berth = BerthProcess.launch(file.write(), "--log-level", "debug")) {
                await().atMost(Duration.ofMinutes(2))
                        .until(() -> berth.process().log().contains("login failed"));

                assertThat(provider.seen)
                        .extracting(StubApi.ReceivedRequest::path)
                        .contains("/token");
                assertThat(berth.process().log()).doesNotContain(SECRET);
            }
        }
    }

    private CommandRun run(String command) throws IOException {
        return CommandRun.berth((command + " --kubeconfig " + file.write()).split(" "));
    }
}
