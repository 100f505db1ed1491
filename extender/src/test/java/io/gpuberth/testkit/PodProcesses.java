package io.gpuberth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * One of the chart's pods as local processes, with its own arguments, volumes, probes and service account. Three
 * things stand in for a container's isolation: mount paths are moved under a folder, the pod's address and its
 * 127.0.0.1 are two loopback addresses of its own, and the service account's token comes in a kubeconfig.
 */
final class PodProcesses implements AutoCloseable {
    private final ControlPlane plane;
    private final JsonNode pod;
    private final String address;
    private final String loopback;
    private final Path root;
    private final Path kubeconfig;
    private final List<JsonNode> containers;
    private final List<ChildProcess> children = new CopyOnWriteArrayList<>();

    /** The subnet is the first three numbers of a loopback address. */
    PodProcesses(ControlPlane plane, JsonNode pod, String subnet) {
        this.plane = plane;
        this.pod = pod;
        address = subnet + ".2";
        loopback = subnet + ".1";
        root = Folders.create(Manifests.name(pod));
        kubeconfig = plane.kubeconfigOf(
                Manifests.namespace(pod), pod.at("/spec/serviceAccountName").asString());
        containers = Manifests.containers(pod);
    }

    String address() {
        return address;
    }

    /** As the kubelet does, starts each container once the sidecars before it have passed their startup probes. */
    void start() {
        writeVolumes();
        for (JsonNode container : containers) {
            ChildProcess child = ChildProcess.start(
                    command(container), root.resolve(container.path("name").asString() + ".log"));
            children.add(child);
            awaitProbe(child, container.path("startupProbe"));
        }
        for (int i = 0; i < containers.size(); i++) {
            awaitProbe(children.get(i), containers.get(i).path("readinessProbe"));
            awaitProbe(children.get(i), containers.get(i).path("livenessProbe"));
        }
    }

    /** For a Job's pod: runs each container to its end, and returns what they printed. Fails if one does. */
    String runToEnd() {
        return containers.stream()
                .map(each -> ChildProcess.run(command(each), ""))
                .collect(Collectors.joining());
    }

    /** Every preStop hook begins at once, and a sidecar gets SIGTERM only when the containers after it have ended. */
    void terminate() throws InterruptedException {
        long began = System.nanoTime();
        for (int i = children.size() - 1; i >= 0; i--) {
            long hook = containers.get(i).at("/lifecycle/preStop/sleep/seconds").asLong(0);
            TimeUnit.NANOSECONDS.sleep(began + TimeUnit.SECONDS.toNanos(hook) - System.nanoTime());
            ChildProcess child = children.get(i);
            ProcessHandle.of(child.pid()).ifPresent(ProcessHandle::destroy);
            await("the container ends within the grace period")
                    .atMost(Duration.ofSeconds(
                            pod.at("/spec/terminationGracePeriodSeconds").asLong()))
                    .until(() -> !child.isAlive());
        }
    }

    synchronized void writeVolumes() {
        for (JsonNode container : containers) {
            for (JsonNode mount : container.path("volumeMounts")) {
                Path folder = Path.of(root + mount.path("mountPath").asString());
                folder.toFile().mkdirs();
                files(mount.path("name")).forEach((name, text) -> Folders.write(folder.resolve(name), text));
            }
        }
    }

    String log() {
        return children.stream().map(ChildProcess::log).collect(Collectors.joining());
    }

    @Override
    public void close() {
        children.forEach(ChildProcess::close);
    }

    private Map<String, String> files(JsonNode volumeName) {
        JsonNode volume = pod.at("/spec/volumes")
                .valueStream()
                .filter(each -> each.path("name").equals(volumeName))
                .findFirst()
                .orElseThrow();
        String namespace = "/api/v1/namespaces/" + Manifests.namespace(pod);
        Map<String, String> files = new HashMap<>();
        if (volume.has("secret")) {
            plane.api()
                    .get(namespace + "/secrets/"
                            + volume.at("/secret/secretName").asString())
                    .path("data")
                    .forEachEntry((name, text) ->
                            files.put(name, new String(Base64.getDecoder().decode(text.asString()), UTF_8)));
        } else if (volume.has("configMap")) {
            plane.api()
                    .get(namespace + "/configmaps/"
                            + volume.at("/configMap/name").asString())
                    .path("data")
                    .forEachEntry((name, text) -> files.put(name, isolated(text.asString())));
            files.computeIfPresent("scheduler.yaml", (name, text) -> {
                ObjectNode config = (ObjectNode) YAMLMapper.shared().readTree(text);
                config.withObject("/clientConnection").put("kubeconfig", kubeconfig.toString());
                return config.toString();
            });
        }
        return files;
    }

    private List<String> command(JsonNode container) {
        var command = new ArrayList<>(List.of("env", "KUBECONFIG=" + kubeconfig));
        command.addAll(
                container.has("command")
                        ? List.of(Programs.find()
                                .orElseThrow()
                                .path(container.at("/command/0").asString()))
                        : BerthProcess.command());
        boolean knowsAddress = container
                .path("env")
                .valueStream()
                .anyMatch(each -> each.path("name").asString().equals("POD_IP")
                        && each.at("/valueFrom/fieldRef/fieldPath").asString("").equals("status.podIP"));
        for (JsonNode argument : container.path("args")) {
            String text = isolated(argument.asString());
            text = knowsAddress ? text.replace("$(POD_IP)", address) : text;
            for (JsonNode mount : container.path("volumeMounts")) {
                String path = mount.path("mountPath").asString();
                text = text.matches("[^=]*=" + path + "/.*") && !text.contains(root.toString())
                        ? text.replace("=", "=" + root)
                        : text;
            }
            command.add(text);
        }
        return command;
    }

    private String isolated(String text) {
        return text.replace("127.0.0.1:", loopback + ":");
    }

    private void awaitProbe(ChildProcess child, JsonNode probe) {
        if (probe.isMissingNode()) {
            return;
        }
        JsonNode get = probe.path("httpGet");
        String url = get.path("scheme").asString().toLowerCase(Locale.ROOT) + "://" + address + ":" + get.path("port");
        await("the probe " + get)
                .atMost(ControlPlane.START_LIMIT)
                .pollInterval(Duration.ofMillis(200))
                .failFast(child::requireAlive)
                .ignoreExceptions()
                .until(() -> status(url + get.path("path").asString()) == 200);
    }

    private static int status(String url) throws IOException, GeneralSecurityException {
        var connection = (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        if (connection instanceof HttpsURLConnection secure) {
            // The kubelet does not check a probe's certificate either.
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, SSLUtils.trustManagers(null, null, true, null, null), null);
            secure.setSSLSocketFactory(context.getSocketFactory());
            secure.setHostnameVerifier((host, session) -> true);
        }
        try {
            return connection.getResponseCode();
        } finally {
            connection.disconnect();
        }
    }
}
