package io.gpuberth.testkit;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * A one-node cluster of real programs, with a kubelet, containerd and runc, and with {@link NodeImages} loaded. It has
 * no device plugin. isolate.sh keeps it away from this machine; the only ways in are a tunnel to the
 * API server and the kubelet's folder of plugin sockets. Logs, the containers' too, stay in {@code target/it-logs}.
 */
public final class RealNode implements AutoCloseable {
    public static final String NAME = "node";
    public static final String PATH = "/api/v1/nodes/" + NAME;

    private static final List<String> PROGRAMS =
            List.of("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl");
    private static final String KUBECONFIG = """
            apiVersion: v1
            kind: Config
            current-context: node
            clusters: [{name: node, cluster: {server: "https://%s", certificate-authority: "%s"}}]
            users: [{name: admin, user: {token: "%s"}}]
            contexts: [{name: node, context: {cluster: node, user: admin, namespace: default}}]
            """;

    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Path logs = Folders.create("real-node");
    /** Not under target, because a socket's path holds only 107 bytes. */
    private final Path work = Files.createTempDirectory("berth-node");

    private final ChildProcess node;
    private final KubernetesClient client;

    /** Builds Berth's image from this checkout. Skips the calling test where no node can run. */
    public static RealNode start(Path checkout) throws Exception {
        return new RealNode(NodeRequirements.find(), checkout);
    }

    private RealNode(NodeRequirements machine, Path checkout) throws Exception {
        started.push(() -> Folders.delete(work));
        try {
            NodeImages.write(Files.createDirectory(work.resolve("images")), machine, checkout);
            String token = UUID.randomUUID().toString();
            node = launch(machine, token);
            awaitWhileAlive("the kubelet is started", () -> Files.exists(work.resolve("started")));
            client = connect(token);
            awaitWhileAlive("the node takes pods", this::takesPods);
        } catch (Exception e) {
            close();
            throw e;
        }
    }

    /** An administrator's client, in the namespace default. */
    public KubernetesClient client() {
        return client;
    }

    public RestApi api() {
        return new RestApi(client);
    }

    public String helm(String... arguments) {
        List<String> command = ExternalTool.HELM.command(arguments);
        command.add("--kubeconfig=" + work.resolve("kubeconfig"));
        return ChildProcess.run(command, "");
    }

    /**
     * Restarts the kubelet, and waits for its first report. Containers keep running, and plugins must register again.
     * From then on it reports every second, and not every ten.
     */
    public void restartKubelet(boolean keepDeviceCheckpoint) throws IOException {
        Path stop = Files.createFile(work.resolve("stop-kubelet"));
        awaitWhileAlive("the kubelet has stopped", () -> !Files.exists(work.resolve("started")));
        try (Stream<Path> files = Files.list(pluginSockets())) {
            for (Path file : files.toList()) {
                if (!keepDeviceCheckpoint || file.toString().endsWith(".sock")) {
                    Files.delete(file);
                }
            }
        }
        // A heartbeat has whole seconds, so the new kubelet's first could equal the old one's last.
        String before = heartbeat();
        awaitWhileAlive(
                "a second has passed",
                () -> Instant.now().isAfter(Instant.parse(before).plusSeconds(1)));
        Files.delete(stop);
        awaitWhileAlive(
                "the kubelet has reported",
                () -> !heartbeat().equals(before)
                        && Files.exists(pluginSockets().resolve("kubelet.sock")));
    }

    public Path logs() {
        return logs;
    }

    /** The kubelet removes a container's log with its pod. This links those that exist now into the logs' folder. */
    public void keepContainerLogs() throws IOException {
        Path pods = logs.resolve("pods");
        Path kept = Files.createDirectories(logs.resolve("containers"));
        Files.walkFileTree(pods, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path log, BasicFileAttributes attributes) {
                try {
                    Files.createLink(
                            kept.resolve(pods.relativize(log).toString().replace('/', '_')), log);
                } catch (IOException keptAlreadyOrGone) {
                    // No test depends on it.
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path log, IOException gone) {
                return FileVisitResult.CONTINUE;
            }
        });
    }

    Path pluginSockets() {
        return work.resolve("device-plugins");
    }

    void closeAtEnd(AutoCloseable part) {
        started.push(part);
    }

    @Override
    public void close() throws Exception {
        while (!started.isEmpty()) {
            started.pop().close();
        }
    }

    private ChildProcess launch(NodeRequirements machine, String token) throws IOException {
        Folders.write(work.resolve("token"), token);
        Files.createDirectory(pluginSockets());
        Path bin = Files.createDirectory(work.resolve("bin"));
        for (String program : PROGRAMS) {
            Files.createSymbolicLink(
                    bin.resolve(program),
                    Path.of(machine.programs().path(program)).toAbsolutePath());
        }
        for (String script : List.of("isolate.sh", "node.sh")) {
            try (InputStream text = RealNode.class.getResourceAsStream("node/" + script)) {
                Files.copy(text, work.resolve(script));
            }
        }
        ChildProcess launched = ChildProcess.start(
                List.of(
                        "sh",
                        work.resolve("isolate.sh").toString(),
                        work.toString(),
                        machine.runtime().toString(),
                        logs.toString()),
                logs.resolve("node.log"));
        started.push(launched);
        return launched;
    }

    private KubernetesClient connect(String token) throws IOException {
        var tunnel = new Tunnel(List.of(
                "nsenter",
                "--target=" + node.pid(),
                "--user",
                "--mount",
                "--net",
                "/run/node/runtime/" + NodeRequirements.BUSYBOX,
                "nc",
                "10.96.0.1",
                "443"));
        started.push(tunnel);
        Path kubeconfig = Folders.write(
                work.resolve("kubeconfig"), KUBECONFIG.formatted(tunnel.address(), work.resolve("cert"), token));
        KubernetesClient connected = new KubernetesClientBuilder()
                .withConfig(Config.fromKubeconfig(kubeconfig.toFile()))
                .build();
        started.push(connected);
        return connected;
    }

    private String heartbeat() {
        return api().get(PATH).at("/status/conditions/0/lastHeartbeatTime").asString();
    }

    private boolean takesPods() {
        return api().find(PATH)
                        .filter(node -> node.at("/spec/taints").isEmpty())
                        .isPresent()
                && api().find("/api/v1/namespaces/default/serviceaccounts/default")
                        .isPresent();
    }

    private void awaitWhileAlive(String what, Callable<Boolean> condition) {
        await(what + " (see " + logs + ")")
                .atMost(ControlPlane.START_LIMIT)
                .pollInterval(Duration.ofMillis(200))
                .failFast(node::requireAlive)
                .until(condition);
    }
}
