package io.gpuberth.testkit;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.opentest4j.TestAbortedException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * A real etcd and API server with RBAC, and on request a scheduler and a controller manager, all on loopback. Logs
 * stay in {@code target/it-logs}.
 */
public final class ControlPlane implements AutoCloseable {
    /** Both rely on controllers that do not run here. */
    static final String DISABLED_ADMISSION = "ServiceAccount,TaintNodesByCondition";

    static final Duration START_LIMIT = Duration.ofMinutes(3);

    private static final String HOW_TO_GET_PROGRAMS = "Install micromamba, or put etcd, kube-apiserver, kube-scheduler,"
            + " kube-controller-manager and kubectl on the PATH or in $KUBE_BIN.";

    private final Path folder;
    private final ApiServerBackend backend;
    private final Path kubeconfig;
    private final KubernetesClient client;
    private final List<ChildProcess> children = new CopyOnWriteArrayList<>();
    private final AtomicInteger files = new AtomicInteger();

    private ControlPlane(Path folder, ApiServerBackend backend) {
        this.folder = folder;
        this.backend = backend;
        ObjectNode config = (ObjectNode) YAMLMapper.shared().readTree(backend.kubeconfig());
        config.withObject("/contexts/0/context").put("namespace", "kube-system");
        kubeconfig = Folders.write(folder.resolve("kubeconfig"), config.toString());
        Config settings = Config.fromKubeconfig(kubeconfig.toFile());
        settings.setNamespace("default");
        settings.setRequestRetryBackoffLimit(0);
        client = new KubernetesClientBuilder().withConfig(settings).build();
    }

    /** Skips the calling test, or the class from {@code @BeforeAll}, where no control plane can run. */
    public static ControlPlane start() {
        return start(Programs.find(), K3sBackend::isAvailable, Boolean.parseBoolean(System.getenv("CI")));
    }

    static ControlPlane start(Optional<Programs> programs, BooleanSupplier hasDocker, boolean inCi) {
        if (programs.isEmpty() && !hasDocker.getAsBoolean()) {
            String reason = "This test needs a control plane, and there is neither one installed nor Docker. "
                    + HOW_TO_GET_PROGRAMS;
            if (inCi) {
                throw new AssertionError(reason + " With CI=true, this is a failure.");
            }
            throw skipped(reason);
        }
        Path folder = Folders.create("control-plane");
        var plane = new ControlPlane(
                folder, programs.isPresent() ? new LocalBackend(programs.get(), folder) : new K3sBackend());
        try {
            plane.awaitReady();
        } catch (RuntimeException e) {
            plane.close();
            throw e;
        }
        return plane;
    }

    /** An administrator's credentials, with the namespace kube-system. */
    public Path kubeconfig() {
        return kubeconfig;
    }

    /** Credentials of a service account that exists, limited by its roles. */
    public Path kubeconfigOf(String namespace, String serviceAccount) {
        JsonNode granted = api().post(
                        "/api/v1/namespaces/" + namespace + "/serviceaccounts/" + serviceAccount + "/token",
                        "{\"spec\":{}}");
        ObjectNode config = (ObjectNode) YAMLMapper.shared().readTree(kubeconfig);
        config.withObject("/users/0").putObject("user").set("token", granted.at("/status/token"));
        config.withObject("/contexts/0/context").put("namespace", namespace);
        return write("kubeconfig", config.toString());
    }

    /** An administrator's client, in the namespace default, that does not retry. */
    public KubernetesClient client() {
        return client;
    }

    public RestApi api() {
        return new RestApi(client);
    }

    /** Runs kubectl as an administrator, in kube-system unless told otherwise, and returns its output. */
    public String kubectl(String... arguments) {
        return kubectlWithInput("", arguments);
    }

    public String kubectlWithInput(String input, String... arguments) {
        var command = new ArrayList<>(List.of(
                local("kubectl").programs().path("kubectl"),
                "--kubeconfig=" + kubeconfig,
                "--cache-dir=" + folder.resolve("kubectl-cache")));
        command.addAll(List.of(arguments));
        return ChildProcess.run(command, input);
    }

    /** Runs a shell script in which kubectl is an administrator of this control plane, and returns its output. */
    public String shell(String script) {
        Path programs = Path.of(local("kubectl").programs().path("kubectl")).getParent();
        return ChildProcess.run(
                List.of(
                        "env",
                        "PATH=" + programs + ":" + System.getenv("PATH"),
                        "KUBECONFIG=" + kubeconfig,
                        "KUBECACHEDIR=" + folder.resolve("kubectl-cache"),
                        "sh",
                        "-e"),
                script);
    }

    /** Runs kube-scheduler with a KubeSchedulerConfiguration in YAML or JSON; only connection and election change. */
    public ChildProcess startScheduler(String configuration) {
        ObjectNode config = (ObjectNode) YAMLMapper.shared().readTree(configuration);
        config.withObject("/leaderElection").put("leaderElect", false);
        config.putObject("clientConnection")
                .put("kubeconfig", kubeconfig.toString())
                .put("qps", 1000)
                .put("burst", 1000);
        return spawn("kube-scheduler", "--config=" + write("scheduler.json", config.toString()), "--secure-port=0");
    }

    /** Runs kube-controller-manager with only these controllers, such as "job" or "disruption". */
    public ChildProcess startControllerManager(String... controllers) {
        return spawn(
                "kube-controller-manager",
                "--kubeconfig=" + kubeconfig,
                "--controllers=" + String.join(",", controllers),
                "--leader-elect=false",
                // No kubelet sends heartbeats here.
                "--node-monitor-grace-period=1h",
                "--node-startup-grace-period=1h",
                "--secure-port=0");
    }

    /** Kills the API server; etcd keeps its data. */
    public void stopApiServer() {
        local("an API server that it can stop").stopApiServer();
    }

    /** Starts a stopped API server again at the same address, and waits until it is ready. */
    public void startApiServer() {
        local("an API server that it can stop").startApiServer();
        awaitReady();
    }

    /** Writes a new file, whose name ends as given, beside the logs. */
    public Path write(String name, String text) {
        return Folders.write(folder.resolve(files.incrementAndGet() + "-" + name), text);
    }

    @Override
    public void close() {
        children.forEach(ChildProcess::close);
        client.close();
        backend.close();
    }

    private ChildProcess spawn(String program, String... arguments) {
        var command = new ArrayList<>(List.of(local(program).programs().path(program)));
        command.addAll(List.of(arguments));
        ChildProcess child = ChildProcess.start(command, write(program + ".log", ""));
        children.add(child);
        return child;
    }

    private LocalBackend local(String need) {
        if (backend instanceof LocalBackend local) {
            return local;
        }
        throw skipped("This test needs " + need + ", and k3s in Docker offers only a running API server. "
                + HOW_TO_GET_PROGRAMS);
    }

    private static TestAbortedException skipped(String reason) {
        System.err.println("SKIPPED: " + reason);
        return new TestAbortedException(reason);
    }

    private void awaitReady() {
        await("the API server is ready")
                .atMost(START_LIMIT)
                .pollInterval(Duration.ofMillis(200))
                .failFast(() -> {
                    if (backend instanceof LocalBackend local) {
                        local.requireAlive();
                    }
                })
                .ignoreExceptions()
                .until(() -> "ok".equals(client.raw("/readyz"))
                        && api().find("/api/v1/namespaces/default").isPresent());
    }
}
