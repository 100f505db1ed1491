package io.gpuberth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The built jar as a child process, serving on loopback. */
public final class BerthProcess implements AutoCloseable {
    /** Starts quickly and uses little, at the cost of speed later on. */
    private static final List<String> SMALL_JVM = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m");

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final int port = ChildProcess.freePort();
    private final List<String> command;
    private final Path log = Folders.create("berth").resolve("berth.log");
    private volatile ChildProcess child;

    private BerthProcess(List<String> jvmOptions, Path jar, Path kubeconfig, String... flags) {
        command = commandOf(
                jvmOptions, jar, "serve", "--kubeconfig", kubeconfig.toString(), "--listen", "127.0.0.1:" + port);
        command.addAll(List.of(flags));
        child = ChildProcess.start(command, log);
    }

    /** Starts {@code berth serve} and returns at once; see {@link #awaitReady}. */
    public static BerthProcess launch(Path kubeconfig, String... flags) {
        return new BerthProcess(SMALL_JVM, builtJar(), kubeconfig, flags);
    }

    /** The same with another release's jar. */
    public static BerthProcess launchJar(Path jar, Path kubeconfig, String... flags) {
        return new BerthProcess(SMALL_JVM, jar, kubeconfig, flags);
    }

    /** The same with other options for the JVM. */
    public static BerthProcess launchWithJvm(List<String> jvmOptions, Path kubeconfig) {
        return new BerthProcess(jvmOptions, builtJar(), kubeconfig);
    }

    /** Runs any subcommand to its end and returns its output. */
    public static String run(String... arguments) {
        return ChildProcess.run(command(arguments), "");
    }

    /** What {@code berth scheduler-config} prints for this address, in JSON. */
    public static String schedulerConfig(String url, String... flags) {
        List<String> command = command("scheduler-config", "--url", url, "-o", "json");
        command.addAll(List.of(flags));
        return ChildProcess.run(command, "");
    }

    public BerthProcess awaitReady() {
        await("Berth is ready")
                .atMost(ControlPlane.START_LIMIT)
                .failFast(() -> child.requireAlive())
                .until(this::isReady);
        return this;
    }

    public boolean isReady() {
        return status("/readyz") == 200;
    }

    /** The status code of a GET, or 0 if nothing answers. */
    public int status(String path) {
        try {
            return get(path).statusCode();
        } catch (CompletionException unanswered) {
            return 0;
        }
    }

    public HttpResponse<String> get(String path) {
        return send(request(path)).join();
    }

    /** Posts to a verb, and fails unless the status is 200: the scheduler drops any other reply. */
    public CompletableFuture<JsonNode> call(String verb, Object body) {
        var json = HttpRequest.BodyPublishers.ofString(JsonMapper.shared().writeValueAsString(body));
        return send(request("/" + verb)
                        .header("Content-Type", "application/json")
                        .POST(json))
                .thenApply(reply -> {
                    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
                    return JsonMapper.shared().readTree(reply.body());
                });
    }

    public JsonNode filter(JsonNode pod, String... nodes) {
        return call("filter", Map.of("Pod", pod, "NodeNames", List.of(nodes))).join();
    }

    public boolean fits(JsonNode pod, String node) {
        return !filter(pod, node).path("NodeNames").isEmpty();
    }

    /** Completes with the refusal, or with an empty text once the pod is bound. */
    public CompletableFuture<String> bind(JsonNode pod, String node) {
        return call(
                        "bind",
                        Map.of(
                                "PodName", Manifests.name(pod),
                                "PodNamespace", Manifests.namespace(pod),
                                "PodUID", Manifests.uid(pod),
                                "Node", node))
                .thenApply(reply -> reply.path("Error").stringValue(""));
    }

    /** The sum of a metric's series whose labels contain all these texts, such as {@code node="a"}. */
    public double metric(String name, String... labels) {
        return get("/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    public int port() {
        return port;
    }

    public String url() {
        return "http://127.0.0.1:" + port;
    }

    /** The current process, for signals and its log. */
    public ChildProcess process() {
        return child;
    }

    /** Sends SIGKILL and starts again at the same address, without waiting. */
    public void restart() {
        child.close();
        child = ChildProcess.start(command, log);
    }

    @Override
    public void close() {
        child.close();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(url() + path)).timeout(Duration.ofSeconds(90));
    }

    private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    public static List<String> command(String... arguments) {
        return commandOf(SMALL_JVM, builtJar(), arguments);
    }

    private static Path builtJar() {
        Path jar = Path.of("target", "berth.jar").toAbsolutePath();
        if (!Files.exists(jar)) {
            throw new IllegalStateException(jar + " is missing: run mvn package first");
        }
        return jar;
    }

    private static List<String> commandOf(List<String> jvmOptions, Path jar, String... arguments) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.addAll(List.of("-jar", jar.toString()));
        command.addAll(List.of(arguments));
        return command;
    }
}
