package io.gpuberth.testkit;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * The kubelet and kube-proxy for a namespace that holds the chart: runs each pod that the real Deployment controller
 * creates, reports it ready, ends it when it is deleted, and forwards the Service to the ready ones.
 */
public final class ChartRuntime implements AutoCloseable {
    private final ControlPlane plane;
    private final String namespace;
    private final String network = "127." + ThreadLocalRandom.current().nextInt(2, 255) + ".";
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, PodProcesses> pods = new ConcurrentHashMap<>();
    private final Map<String, ServiceProxy> proxies = new ConcurrentHashMap<>();
    private final Set<String> live = ConcurrentHashMap.newKeySet();
    private final Set<String> ready = ConcurrentHashMap.newKeySet();
    private final Set<String> ended = ConcurrentHashMap.newKeySet();
    private final List<Throwable> faults = new CopyOnWriteArrayList<>();

    public ChartRuntime(ControlPlane plane, String namespace) {
        this.plane = plane;
        this.namespace = "/api/v1/namespaces/" + namespace;
        background(() -> {
            while (true) {
                reconcile();
                Thread.sleep(200);
            }
        });
    }

    /** Runs a Job's pod under its service account, reports that it succeeded, and returns what it printed. */
    public static String complete(ControlPlane plane, JsonNode pod) {
        String output = new PodProcesses(plane, pod, "127.0.0").runToEnd();
        plane.api().patch(Manifests.podPath(pod) + "/status", Map.of("status", Map.of("phase", "Succeeded")));
        return output;
    }

    /** The names of the ready pods, once no other is starting or ending. Fails if a pod has. */
    public Set<String> settled() {
        if (!faults.isEmpty()) {
            throw new AssertionError(faults.get(0));
        }
        Set<String> now = Set.copyOf(ready);
        return now.size() + ended.size() == pods.size() ? now : Set.of();
    }

    /** What the kubelet does some time after a Secret or ConfigMap has changed. */
    public void refreshVolumes() {
        ready.forEach(name -> pods.get(name).writeVolumes());
    }

    public String log(String pod) {
        return pods.get(pod).log();
    }

    /** Of every container that has run. */
    public String logs() {
        return pods.values().stream().map(PodProcesses::log).collect(Collectors.joining());
    }

    @Override
    public void close() {
        threads.shutdownNow();
        proxies.values().forEach(ServiceProxy::close);
        pods.values().forEach(PodProcesses::close);
    }

    private void reconcile() {
        for (JsonNode service : plane.api().list(namespace + "/services")) {
            String ip = service.at("/spec/clusterIP").asString();
            for (JsonNode port : service.at("/spec/ports")) {
                proxies.computeIfAbsent(
                        ip + ":" + port.path("port"),
                        key -> new ServiceProxy(
                                ip,
                                port.path("port").asInt(),
                                port.path("targetPort").asInt(),
                                () -> ready.stream()
                                        .findAny()
                                        .map(name -> pods.get(name).address())));
            }
        }
        List<JsonNode> listed = plane.api().list(namespace + "/pods");
        live.retainAll(listed.stream().map(Manifests::name).toList());
        for (JsonNode pod : listed) {
            if (live.add(Manifests.name(pod))) {
                PodProcesses processes = new PodProcesses(plane, pod, network + pods.size());
                pods.put(Manifests.name(pod), processes);
                background(() -> run(pod, processes));
            }
        }
    }

    private Void run(JsonNode pod, PodProcesses processes) throws InterruptedException {
        String name = Manifests.name(pod);
        processes.start();
        ready.add(name);
        plane.api().patch(Manifests.podPath(pod) + "/status", """
                {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}""");
        while (live.contains(name)) {
            Thread.sleep(50);
        }
        ready.remove(name);
        processes.terminate();
        ended.add(name);
        return null;
    }

    private void background(Callable<?> task) {
        threads.execute(() -> {
            try {
                task.call();
            } catch (Exception e) {
                faults.add(e);
            }
        });
    }
}
