package io.gpuberth.testkit;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Stands in for every node's kubelet against a real API server: admits bound pods, reports on them and finishes deletions. */
public final class Kubelets implements AutoCloseable {
    public static final Duration USUAL_LAG = Duration.ofMillis(30);

    private static final long POLL_MILLIS = 50;

    private final RestApi api;
    private final KubeletAdmission admission;
    private final SharedIndexInformer<Pod> watch;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, Inbox> inboxByNode = new HashMap<>();
    private final Set<String> liveUids = ConcurrentHashMap.newKeySet();
    private final Map<String, String> nodeByWaitingUid = new ConcurrentHashMap<>();
    private final Set<String> stalledNodes = ConcurrentHashMap.newKeySet();
    private final Set<String> exemptPods = ConcurrentHashMap.newKeySet();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private volatile Duration lag = USUAL_LAG;
    private volatile Consumer<JsonNode> arrivalListener = pod -> {};

    private record Inbox(List<JsonNode> arrived, List<JsonNode> leaving) {}

    public Kubelets(ControlPlane plane) {
        this(plane, new LivePluginApi(plane.api()));
    }

    /** For thousands of pods. */
    public static Kubelets withCachedLists(ControlPlane plane) {
        return new Kubelets(plane, new CachedPluginApi(plane.api()));
    }

    private Kubelets(ControlPlane plane, PluginApi pluginApi) {
        api = plane.api();
        admission = new KubeletAdmission(pluginApi);
        Function<Pod, JsonNode> json = pod -> JsonMapper.shared()
                .readTree(plane.client().getKubernetesSerialization().asJson(pod));
        watch = plane.client()
                .pods()
                .inAnyNamespace()
                .withoutField("spec.nodeName", "")
                .inform(new ResourceEventHandler<>() {
                    @Override
                    public void onAdd(Pod pod) {
                        changed(json.apply(pod));
                    }

                    @Override
                    public void onUpdate(Pod old, Pod pod) {
                        if (!old.getMetadata().getUid().equals(pod.getMetadata().getUid())) {
                            ended(old.getMetadata().getUid());
                        }
                        changed(json.apply(pod));
                    }

                    @Override
                    public void onDelete(Pod pod, boolean finalStateUnknown) {
                        ended(pod.getMetadata().getUid());
                    }
                });
    }

    /** How long a kubelet takes to notice a pod. Pods that arrive meanwhile are admitted in one batch. */
    public void setLag(Duration lag) {
        this.lag = lag;
    }

    /** Tells this listener, in place of any earlier one, of each pod as soon as the watch shows it bound. */
    public void onArrival(Consumer<JsonNode> listener) {
        arrivalListener = listener;
    }

    /** Whether the plugins take as long as real ones in a burst: from 0.4 s to 1.85 s for a pod. */
    public void setRealPace(boolean real) {
        admission.setPace(real ? Kubelets::sleep : time -> {});
    }

    /** The node's plugins die while its allocatable stays, so each device pod that arrives there fails. */
    public void stopPlugins(String node) {
        admission.stopPlugins(node);
    }

    /** Starts the node's plugins that were stopped or have crashed. */
    public void startPlugins(String node) {
        admission.startPlugins(node);
    }

    /** The machine is replaced: its kubelet never admits the pods that it had heard of, and all else is as new. */
    public void reset(String node) {
        nodeByWaitingUid.values().removeIf(node::equals);
        startPlugins(node);
        resume(node);
    }

    /** The node's kubelet neither admits pods nor finishes deletions until it is resumed. */
    public void stall(String node) {
        stalledNodes.add(node);
    }

    public void resume(String node) {
        stalledNodes.remove(node);
    }

    /** Starts this pod with no call to a plugin, as if it had got its devices in some other way. */
    public void exempt(String namespace, String pod) {
        exemptPods.add(Manifests.podPath(namespace, pod));
    }

    /** The pod's containers exit with 0. */
    public void complete(JsonNode pod) {
        report(pod, Map.of("phase", "Succeeded"));
    }

    /** The pod's sandbox has died, so it is Pending while its init containers run again. No plugin is called. */
    public void killSandbox(JsonNode pod) {
        report(pod, Map.of("phase", "Pending"));
    }

    /** By container, what a live pod really got; empty until it is admitted. */
    public Optional<Map<String, List<GivenDevice>>> given(JsonNode pod) {
        return admission.given(Manifests.uid(pod));
    }

    /** Every missing, wrong or overfilled device so far, and every fault of this model. */
    public List<String> problems() {
        return Stream.concat(admission.problems().stream(), faults.stream()).toList();
    }

    @Override
    public void close() {
        watch.close();
        threads.shutdownNow();
    }

    private synchronized void changed(JsonNode pod) {
        if (Set.of("Succeeded", "Failed").contains(Manifests.phase(pod))) {
            ended(Manifests.uid(pod));
        } else if (liveUids.add(Manifests.uid(pod))) {
            arrivalListener.accept(pod);
            nodeByWaitingUid.put(Manifests.uid(pod), Manifests.nodeName(pod));
            inbox(Manifests.nodeName(pod)).arrived.add(pod);
        }
        if (pod.path("metadata").has("deletionTimestamp")) {
            inbox(Manifests.nodeName(pod)).leaving.add(pod);
        }
    }

    private void ended(String uid) {
        liveUids.remove(uid);
        admission.release(uid);
    }

    /** A node has an inbox exactly while a thread serves it. */
    private Inbox inbox(String node) {
        return inboxByNode.computeIfAbsent(node, unused -> {
            threads.execute(() -> serve(node));
            return new Inbox(new ArrayList<>(), new ArrayList<>());
        });
    }

    private void serve(String node) {
        try {
            do {
                Thread.sleep(lag.toMillis());
                while (stalledNodes.contains(node)) {
                    Thread.sleep(POLL_MILLIS);
                }
                Inbox batch = take(node);
                KubeletAdmission.inOrder(batch.arrived).forEach(pod -> recordingFaults(pod, this::start));
                batch.leaving.forEach(pod -> recordingFaults(pod, this::finishDeletion));
            } while (!retire(node));
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Inbox take(String node) {
        return inboxByNode.put(node, new Inbox(new ArrayList<>(), new ArrayList<>()));
    }

    private synchronized boolean retire(String node) {
        return inboxByNode.remove(node, new Inbox(List.of(), List.of()));
    }

    /** Like a real kubelet, calls the plugins even for a pod that has been deleted since it arrived. */
    private void start(JsonNode pod) {
        String uid = Manifests.uid(pod);
        if (nodeByWaitingUid.remove(uid) == null) {
            return;
        }
        boolean admitted = exemptPods.contains(Manifests.podPath(pod)) || admission.admit(pod);
        if (!liveUids.contains(uid)) {
            admission.release(uid);
        } else if (admitted) {
            report(
                    pod,
                    Map.of(
                            "phase", "Running",
                            "startTime", now(),
                            "conditions",
                                    List.of(
                                            Map.of("type", "PodScheduled", "status", "True"),
                                            Map.of("type", "Ready", "status", "True"))));
        } else {
            report(
                    pod,
                    Map.of(
                            "phase", "Failed",
                            "startTime", now(),
                            "reason", "UnexpectedAdmissionError",
                            "message", "Pod was rejected: Allocate failed"));
        }
    }

    private static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void report(JsonNode pod, Map<String, Object> status) {
        api.patch(
                Manifests.podPath(pod) + "/status",
                Map.of("metadata", Map.of("uid", Manifests.uid(pod)), "status", status));
    }

    /** A finalizer may keep the object, and then only its phase says that the containers have ended. */
    private void finishDeletion(JsonNode pod) {
        if (liveUids.contains(Manifests.uid(pod)) && pod.path("metadata").has("finalizers")) {
            report(pod, Map.of("phase", "Failed"));
        }
        api.delete(
                Manifests.podPath(pod),
                Map.of("gracePeriodSeconds", 0, "preconditions", Map.of("uid", Manifests.uid(pod))));
    }

    private void recordingFaults(JsonNode pod, Consumer<JsonNode> step) {
        try {
            step.accept(pod);
        } catch (RuntimeException e) {
            boolean podIsGone = e instanceof KubernetesClientException refusal
                    && (refusal.getCode() == 404 || refusal.getCode() == 409);
            if (!podIsGone) {
                faults.add("the kubelet model failed on " + Manifests.podPath(pod) + ": " + e);
            }
        }
    }
}
