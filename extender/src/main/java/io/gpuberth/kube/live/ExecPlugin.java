package io.gpuberth.kube.live;

import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;

import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs a kubeconfig's exec plugin by client-go's protocol. Nothing that it prints is ever shown, since either stream
 * may hold a token. fabric8's own runner mixes the two streams, and logs them.
 */
final class ExecPlugin {
    /** Long enough to log in through a browser. */
    static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final int MAX_OUTPUT_BYTES = 1 << 20;

    private ExecPlugin() {}

    /** Puts the token, certificate and key into the configuration, and returns when they expire. */
    static Instant run(ExecConfig exec, Config config, Cluster cluster, Duration timeout) {
        if (isNullOrEmpty(exec.getCommand()) || isNullOrEmpty(exec.getApiVersion())) {
            throw new BadInput("exec needs a command and an apiVersion");
        }
        try {
            if ("Always".equals(exec.getInteractiveMode())) {
                throw new BadInput("needs a terminal (interactiveMode: Always), which Berth does not give it");
            }
            byte[] output = output(
                    Login.quietly("could not be started; is it installed?", () -> start(exec, config, cluster)),
                    timeout);
            return Login.quietly(
                    "printed no ExecCredential of its apiVersion with a token, or a certificate and key",
                    () -> apply(Json.MAPPER.readTree(output), exec.getApiVersion(), config));
        } catch (BadInput e) {
            // Only the first word, in case the arguments were written into the command.
            throw new BadInput("login failed: the exec plugin "
                    + Text.line(exec.getCommand().split("\\s", 2)[0], 200) + " " + e.getMessage()
                    + " (its output is hidden; kubectl shows it)");
        }
    }

    private static Process start(ExecConfig exec, Config config, Cluster cluster) throws IOException {
        List<String> command = new ArrayList<>(exec.getArgs() == null ? List.of() : exec.getArgs());
        String program = exec.getCommand();
        command.add(0, program.contains("/") ? Login.besideUser(config, program).toString() : program);
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
        if (exec.getEnv() != null) {
            exec.getEnv()
                    .forEach(each ->
                            builder.environment().put(each.getName(), each.getValue() == null ? "" : each.getValue()));
        }
        ObjectNode request =
                Json.object().put("apiVersion", exec.getApiVersion()).put("kind", "ExecCredential");
        ObjectNode spec = request.putObject("spec").put("interactive", false);
        if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
            spec.set("cluster", clusterInfo(config, cluster));
        }
        builder.environment().put("KUBERNETES_EXEC_INFO", request.toString());
        Process process = builder.start();
        process.getOutputStream().close();
        return process;
    }

    private static ObjectNode clusterInfo(Config config, Cluster cluster) throws IOException {
        ObjectNode info = Json.MAPPER.valueToTree(cluster);
        for (JsonNode each : info.path("extensions")) {
            if (Json.text(each.path("name")).equals("client.authentication.k8s.io/exec")) {
                info.set("config", each.path("extension"));
            }
        }
        if (config.getCaCertData() == null && !isNullOrEmpty(cluster.getCertificateAuthority())) {
            info.put(
                    "certificate-authority-data",
                    CertUtils.getInputStreamFromDataOrFile(null, config.getCaCertFile())
                            .readAllBytes());
        }
        return info.remove(List.of("extensions", "certificate-authority"));
    }

    private static byte[] output(Process process, Duration timeout) {
        try {
            var output = CompletableFuture.supplyAsync(() -> Login.quietly("", () -> {
                try (var stream = process.getInputStream()) {
                    return stream.readNBytes(MAX_OUTPUT_BYTES);
                }
            }));
            byte[] printed = Login.quietly(
                    "did not end within " + timeout.toSeconds() + " s",
                    () -> output.thenCombine(process.onExit(), (bytes, ended) -> bytes)
                            .get(timeout.toMillis(), TimeUnit.MILLISECONDS));
            if (process.exitValue() != 0) {
                throw new BadInput("exited with " + process.exitValue());
            }
            return printed;
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private static Instant apply(JsonNode credential, String apiVersion, Config config) throws IOException {
        JsonNode status = credential.path("status");
        String token = Json.text(status.path("token"));
        String certificate = Json.text(status.path("clientCertificateData"));
        String key = Json.text(status.path("clientKeyData"));
        String expiry = Json.text(status.path("expirationTimestamp"));
        if (!Json.text(credential.path("apiVersion")).equals(apiVersion)
                || certificate.isEmpty() != key.isEmpty()
                || (token.isBlank() && key.isEmpty())) {
            throw new IOException();
        }
        config.setAutoOAuthToken(token);
        config.setClientCertData(certificate);
        config.setClientKeyData(key);
        return expiry.isEmpty() ? Instant.MAX : Instant.parse(expiry);
    }
}
