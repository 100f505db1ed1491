package io.gpuberth.testkit;

import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.UUID;

/** etcd and kube-apiserver as child processes on loopback. */
final class LocalBackend implements ApiServerBackend {
    private final Programs programs;
    private final Path folder;
    private final String token = UUID.randomUUID().toString();
    private final String etcdUrl = "http://127.0.0.1:" + ChildProcess.freePort();
    private final int port = ChildProcess.freePort();
    private final ChildProcess etcd;
    private ChildProcess apiServer;

    LocalBackend(Programs programs, Path folder) {
        this.programs = programs;
        this.folder = folder;
        Folders.write(folder.resolve("tokens.csv"), token + ",admin,1,system:masters\n");
        Folders.write(folder.resolve("service-account.key"), newKey());
        String peer = "http://127.0.0.1:" + ChildProcess.freePort();
        etcd = ChildProcess.start(
                List.of(
                        programs.path("etcd"),
                        "--data-dir=" + folder.resolve("etcd"),
                        "--unsafe-no-fsync",
                        "--listen-client-urls=" + etcdUrl,
                        "--advertise-client-urls=" + etcdUrl,
                        "--listen-peer-urls=" + peer,
                        "--initial-advertise-peer-urls=" + peer,
                        "--initial-cluster=default=" + peer),
                folder.resolve("etcd.log"));
        startApiServer();
    }

    Programs programs() {
        return programs;
    }

    void startApiServer() {
        Path key = folder.resolve("service-account.key");
        apiServer = ChildProcess.start(
                List.of(
                        programs.path("kube-apiserver"),
                        "--etcd-servers=" + etcdUrl,
                        "--cert-dir=" + folder,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--secure-port=" + port,
                        "--endpoint-reconciler-type=none",
                        "--service-cluster-ip-range=127.1.0.0/24",
                        "--token-auth-file=" + folder.resolve("tokens.csv"),
                        "--authorization-mode=RBAC",
                        "--allow-privileged",
                        // All the kubelet models share one connection, and the JDK's client fails a request over the
                        // limit.
                        "--http2-max-streams-per-connection=2000",
                        "--service-account-key-file=" + key,
                        "--service-account-signing-key-file=" + key,
                        "--service-account-issuer=https://localhost",
                        "--disable-admission-plugins=" + ControlPlane.DISABLED_ADMISSION),
                folder.resolve("kube-apiserver.log"));
        // The server makes its own certificate, and writes the key after it.
        await("the API server's certificate")
                .atMost(ControlPlane.START_LIMIT)
                .failFast(this::requireAlive)
                .until(() -> Files.exists(folder.resolve("apiserver.key")));
    }

    void stopApiServer() {
        apiServer.close();
    }

    void requireAlive() {
        etcd.requireAlive();
        apiServer.requireAlive();
    }

    @Override
    public String kubeconfig() {
        return """
                apiVersion: v1
                kind: Config
                current-context: test
                clusters:
                - name: test
                  cluster: {server: "https://127.0.0.1:%d", certificate-authority: "%s"}
                users:
                - name: admin
                  user: {token: "%s"}
                contexts:
                - name: test
                  context: {cluster: test, user: admin}
                """.formatted(port, folder.resolve("apiserver.crt"), token);
    }

    @Override
    public void close() {
        apiServer.close();
        etcd.close();
        Folders.delete(folder.resolve("etcd"));
    }

    private static String newKey() {
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            byte[] key = generator.generateKeyPair().getPrivate().getEncoded();
            return "-----BEGIN PRIVATE KEY-----\n"
                    + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(key)
                    + "\n-----END PRIVATE KEY-----\n";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
