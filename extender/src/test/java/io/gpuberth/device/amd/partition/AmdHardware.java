package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.PodFixture;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.node.ObjectNode;

/**
 * A model of what runs on nodes of eight MI300X: DCM, the device plugin with its DaemonSet, and the kubelet. The
 * control plane's own taint manager evicts the plugin, which reads the partitions only as it starts.
 */
final class AmdHardware implements AutoCloseable {
    static final String PROFILE = "dcm.amd.com/gpu-config-profile";
    static final String STATE = "dcm.amd.com/gpu-config-profile-state";
    private static final String NAMESPACE = "kube-amd-gpu";
    private static final Map<String, String> MODES = Map.of("spx", "spx_nps1", "dpx", "dpx_nps2", "cpx", "cpx_nps4");
    private static final Map<String, Integer> COUNTS = Map.of("spx_nps1", 8, "dpx_nps2", 16, "cpx_nps4", 64);

    enum Dcm {
        WORKS,
        SILENT,
        /** Fails as with a busy device, and keeps retrying. */
        BUSY,
        LOSES_ITS_LABEL_UPDATE,
        /** The kubelet has not yet refreshed its copy of the ConfigMap. */
        LACKS_THE_PROFILE
    }

    /** One node's hardware, and the ways in which it can misbehave. */
    static final class Box {
        volatile String mode = "spx_nps1";
        volatile Dcm dcm = Dcm.WORKS;
        /** The tag of the image of its pod; empty for no pod. */
        String dcmTag = "v1.3.0";

        volatile boolean mixedNaming;
        volatile boolean pluginKeepsOldCount;
        volatile boolean pluginStaysAway;
        /** Pods of these names never finish terminating. */
        final Set<String> lingering = ConcurrentHashMap.newKeySet();

        final AtomicInteger partitionings = new AtomicInteger();
        private final AtomicReference<String> asked = new AtomicReference<>();
        private boolean retrying;
        private String advertised = "";
    }

    private final ControlPlane plane;
    private final Map<String, Box> boxes = new ConcurrentHashMap<>();
    private final List<String> problems = new CopyOnWriteArrayList<>();
    private final Set<String> outOfService = new HashSet<>();
    private final AtomicInteger mostOutOfService = new AtomicInteger();
    private final SharedIndexInformer<Node> nodes;
    private final SharedIndexInformer<Pod> pods;
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

    AmdHardware(ControlPlane plane) {
        this.plane = plane;
        pods = plane.client().pods().inAnyNamespace().inform();
        nodes = plane.client().nodes().inform(new ResourceEventHandler<>() {
            @Override
            public void onAdd(Node node) {}

            @Override
            public void onUpdate(Node before, Node after) {
                changed(before, after);
            }

            @Override
            public void onDelete(Node node, boolean unknown) {
                outOfService.remove(node.getMetadata().getName());
            }
        });
        var unused = thread.scheduleWithFixedDelay(this::tick, 0, 50, TimeUnit.MILLISECONDS);
    }

    void add(String node, Box box) {
        boxes.put(node, box);
    }

    /** What would have harmed a real node. */
    List<String> problems() {
        return problems;
    }

    /** The most nodes that were closed or being verified at one moment, by the order of the API server's writes. */
    int mostOutOfService() {
        return mostOutOfService.get();
    }

    synchronized Set<String> reset() {
        Set<String> names = Set.copyOf(boxes.keySet());
        boxes.clear();
        mostOutOfService.set(0);
        return names;
    }

    @Override
    public void close() {
        thread.shutdownNow();
        nodes.close();
        pods.close();
    }

    private void changed(Node before, Node after) {
        String name = after.getMetadata().getName();
        String profile = after.getMetadata().getLabels().get(PROFILE);
        Box box = boxes.get(name);
        if (box != null
                && profile != null
                && !profile.equals(before.getMetadata().getLabels().get(PROFILE))) {
            if (!isTainted(after)) {
                problems.add(name + " was labelled without the taint");
            }
            box.asked.set(profile);
        }
        String record = after.getMetadata().getAnnotations().getOrDefault(AmdKeys.RUN, "");
        if (record.matches(".*\"step\":\"(draining|tainted|partitioning|verifying)\".*")) {
            outOfService.add(name);
        } else {
            outOfService.remove(name);
        }
        mostOutOfService.accumulateAndGet(outOfService.size(), Math::max);
    }

    private synchronized void tick() {
        for (Node node : nodes.getStore().list()) {
            String name = node.getMetadata().getName();
            Box box = boxes.get(name);
            List<Pod> its = pods.getStore().list().stream()
                    .filter(pod -> name.equals(pod.getSpec().getNodeName()))
                    .toList();
            try {
                if (box != null) {
                    kubelet(name, box, its);
                    plugin(node, box, its);
                    dcm(name, box);
                }
            } catch (KubernetesClientException behindTheWatch) {
                if (behindTheWatch.getCode() != 404 && behindTheWatch.getCode() != 409 && !thread.isShutdown()) {
                    problems.add(behindTheWatch.toString());
                }
            }
        }
    }

    private void kubelet(String node, Box box, List<Pod> its) {
        for (Pod pod : its) {
            String name = pod.getMetadata().getName();
            String path = "/api/v1/namespaces/" + pod.getMetadata().getNamespace() + "/pods/" + name;
            if (pod.getMetadata().getDeletionTimestamp() != null) {
                if (!box.lingering.contains(name)) {
                    plane.api()
                            .delete(
                                    path,
                                    Map.of(
                                            "gracePeriodSeconds",
                                            0,
                                            "preconditions",
                                            Map.of("uid", pod.getMetadata().getUid())));
                }
            } else if (pod.getStatus().getPhase().equals("Pending")) {
                if (name.equals(pluginPod(node))) {
                    box.advertised = box.pluginKeepsOldCount ? box.advertised : box.mode;
                    advertise(node, box, COUNTS.get(box.advertised));
                }
                plane.api().patch(path + "/status", """
                        {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}""");
            }
        }
    }

    private void plugin(Node node, Box box, List<Pod> its) {
        String name = node.getMetadata().getName();
        if (its.stream().anyMatch(pod -> pod.getMetadata().getName().equals(pluginPod(name)))) {
            return;
        }
        if (!box.advertised.isEmpty()
                && !node.getStatus()
                        .getAllocatable()
                        .get(resource(box))
                        .getAmount()
                        .equals("0")) {
            // Asked afresh, since the watch may not show a plugin that has just started.
            if (plane.client()
                            .pods()
                            .inNamespace(NAMESPACE)
                            .withName(pluginPod(name))
                            .get()
                    == null) {
                advertise(name, box, 0);
            }
        } else if (node.getSpec().getTaints().stream()
                        .allMatch(taint -> taint.getEffect().equals("PreferNoSchedule")
                                || taint.getKey().equals("node.kubernetes.io/unschedulable"))
                && !box.pluginStaysAway) {
            plane.api()
                    .post(
                            "/api/v1/namespaces/" + NAMESPACE + "/pods",
                            AmdLab.daemon(PodFixture.pod(pluginPod(name)).spec("nodeName", name)));
        }
    }

    private void advertise(String node, Box box, int count) {
        Map<String, String> amount = Map.of(resource(box), Integer.toString(count));
        plane.api()
                .patch(
                        "/api/v1/nodes/" + node + "/status",
                        Map.of(
                                "status",
                                count == 0
                                        ? Map.of("allocatable", amount)
                                        : Map.of("allocatable", amount, "capacity", amount)));
    }

    private void dcm(String node, Box box) {
        String profile = box.asked.get();
        Dcm manner = box.dcm;
        if (profile == null || manner == Dcm.SILENT) {
            return;
        }
        if (manner == Dcm.BUSY) {
            if (!box.retrying) {
                box.retrying = true;
                label(node, "failure");
                event(node, "PartitionRetrying", profile, "Partition retrying for profile: " + profile, "Device busy.");
            }
            return;
        }
        box.retrying = false;
        box.asked.compareAndSet(profile, null);
        if (manner == Dcm.LACKS_THE_PROFILE || !MODES.containsKey(profile)) {
            event(node, "NonExistentProfile", profile, "Profile does not exist in the configmap", "");
            label(node, "failure");
            return;
        }
        plane.client().pods().inAnyNamespace().withField("spec.nodeName", node).list().getItems().stream()
                .filter(pod -> !pod.getSpec()
                        .getContainers()
                        .get(0)
                        .getResources()
                        .getLimits()
                        .isEmpty())
                .forEach(pod -> problems.add(
                        node + " was partitioned under " + pod.getMetadata().getName()));
        boolean same = box.mode.equals(MODES.get(profile));
        box.mode = MODES.get(profile);
        box.partitionings.incrementAndGet();
        event(node, same ? "RequestedPartitionConfigAlreadyExists" : "SuccessfullyPartitioned", profile, "", "");
        if (manner != Dcm.LOSES_ITS_LABEL_UPDATE) {
            label(node, "success");
        }
    }

    private void label(String node, String state) {
        plane.api().patch("/api/v1/nodes/" + node, Map.of("metadata", Map.of("labels", Map.of(STATE, state))));
    }

    void event(String node, String reason, String profile, String why, String gpuFailure) {
        ObjectNode status = Json.object().put("SelectedProfile", profile).put("Reason", why);
        if (!gpuFailure.isEmpty()) {
            status.putArray("GPUStatus").addObject().put("Status", "Failure").put("Message", gpuFailure);
        }
        plane.client()
                .v1()
                .events()
                .inNamespace(NAMESPACE)
                .resource(new EventBuilder()
                        .withNewMetadata()
                        .withGenerateName("dcm-")
                        .endMetadata()
                        .withNewInvolvedObject()
                        .withKind("Pod")
                        .withNamespace(NAMESPACE)
                        .withName("dcm-" + node)
                        .endInvolvedObject()
                        .withNewSource()
                        .withHost(node)
                        .endSource()
                        .withType(reason.equals("SuccessfullyPartitioned") ? "Normal" : "Warning")
                        .withReason(reason)
                        .withMessage(status.toString())
                        .build())
                .create();
    }

    static String pluginPod(String node) {
        return "gpus-device-plugin-" + node;
    }

    private static String resource(Box box) {
        return "amd.com/" + (box.mixedNaming ? box.advertised : "gpu");
    }

    private static boolean isTainted(Node node) {
        return node.getSpec().getTaints().stream()
                .anyMatch(taint -> taint.getKey().equals("amd-dcm"));
    }
}
