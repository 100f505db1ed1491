package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.input.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import tools.jackson.databind.node.ObjectNode;

/** A kubeconfig with one context, whose cluster and user a test fills in. */
final class KubeconfigFixture {
    static final String SECRET = "s3cr3t-t0ken";
    static final String EXEC_VERSION = "client.authentication.k8s.io/v1";

    final ObjectNode cluster = Json.object();
    final ObjectNode user = Json.object();
    private final Path folder;

    KubeconfigFixture(Path folder, String server) {
        this.folder = folder;
        cluster.put("server", server);
    }

    Path write() throws IOException {
        return Files.writeString(folder.resolve("kubeconfig"), """
                {"apiVersion": "v1", "kind": "Config", "current-context": "c",
                 "clusters": [{"name": "c", "cluster": %s}],
                 "users": [{"name": "u", "user": %s}],
                 "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}""".formatted(cluster, user));
    }

    Credentials load() throws IOException {
        return KubeConfigs.load(write(), null);
    }

    /** Makes the script the user's exec plugin. It runs in the folder, where {@code credential STATUS} prints a reply. */
    ObjectNode plugin(String script) throws IOException {
        Path file = Files.writeString(folder.resolve("plugin"), """
                #!/bin/sh
                cd "$(dirname "$0")"
                credential() { echo '{"apiVersion":"%s","kind":"ExecCredential","status":'"$1"'}'; }
                %s
                """.formatted(EXEC_VERSION, script));
        file.toFile().setExecutable(true);
        return user.putObject("exec").put("apiVersion", EXEC_VERSION).put("command", "./plugin");
    }

    static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
