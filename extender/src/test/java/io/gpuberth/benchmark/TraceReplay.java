package io.gpuberth.benchmark;

import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** Offers a sample's pods to a real kube-scheduler with Berth, each once the one before is bound or refused. */
final class TraceReplay {
    private static final int MIB_PER_PART = 16;

    /** The percent of all GPUs that was allocated when 100% had been asked for, and at the end. */
    record TraceResult(double atFullDemand, double atEnd, int refusedCpuPods) {}

    private final ControlPlane plane;
    private final Map<String, CompletableFuture<Boolean>> boundByName = new ConcurrentHashMap<>();

    private TraceReplay(ControlPlane plane) {
        this.plane = plane;
    }

    /** @param flags for {@code berth scheduler-config} */
    static TraceResult run(TraceSample sample, String... flags) {
        try (ControlPlane plane = ControlPlane.start();
                Kubelets kubelets = new Kubelets(plane)) {
            kubelets.setLag(Duration.ZERO);
            for (int i = 0; i < sample.nodes().size(); i++) {
                plane.api()
                        .post(
                                "/api/v1/nodes",
                                node("node-" + i, sample.nodes().get(i)).build());
            }
            try (BerthProcess berth = BerthProcess.launch(plane.kubeconfig())) {
                plane.startScheduler(
                        BerthProcess.schedulerConfig(berth.awaitReady().url(), flags));
                TraceResult result = new TraceReplay(plane).offerAll(sample);
                await("every bound pod runs")
                        .atMost(BenchmarkCluster.PATIENCE)
                        .until(() -> plane.api()
                                .list(BenchmarkCluster.podsPath("default") + "?fieldSelector=status.phase!=Running")
                                .isEmpty());
                if (!kubelets.problems().isEmpty()) {
                    throw new IllegalStateException("The kubelets report:\n" + String.join("\n", kubelets.problems()));
                }
                return result;
            }
        }
    }

    private TraceResult offerAll(TraceSample sample) {
        double capacity = (double) TraceSample.PARTS * sample.gpus();
        long arrived = 0;
        long allocated = 0;
        long atFullDemand = 0;
        int refusedCpuPods = 0;
        SharedIndexInformer<Pod> watch = plane.client().pods().inform(new ResourceEventHandler<>() {
            @Override
            public void onAdd(Pod pod) {
                changed(pod);
            }

            @Override
            public void onUpdate(Pod old, Pod pod) {
                changed(pod);
            }

            @Override
            public void onDelete(Pod pod, boolean finalStateUnknown) {}
        });
        try (watch) {
            for (int i = 0; i < sample.pods().size(); i++) {
                Demand pod = sample.pods().get(i);
                boolean bound = offer("pod-" + i, pod);
                allocated += bound ? TraceSample.parts(pod) : 0;
                refusedCpuPods += bound || pod.wantsDevices() ? 0 : 1;
                atFullDemand = arrived < capacity ? allocated : atFullDemand;
                arrived += TraceSample.parts(pod);
                if (i % 100 == 0) {
                    System.err.println("Offered " + i + " of " + sample.pods().size() + " pods");
                }
            }
        }
        return new TraceResult(100 * atFullDemand / capacity, 100 * allocated / capacity, refusedCpuPods);
    }

    private boolean offer(String name, Demand demand) {
        JsonNode pod = plane.api()
                .post(BenchmarkCluster.podsPath("default"), pod(name, demand).build());
        boolean bound = verdict(name)
                .orTimeout(BenchmarkCluster.PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        if (!bound) {
            plane.api().delete(Manifests.podPath(pod), Map.of("gracePeriodSeconds", 0));
        }
        return bound;
    }

    private void changed(Pod pod) {
        boolean bound = pod.getSpec().getNodeName() != null;
        if (bound
                || pod.getStatus().getConditions().stream()
                        .anyMatch(each -> "Unschedulable".equals(each.getReason()))) {
            verdict(pod.getMetadata().getName()).complete(bound);
        }
    }

    private CompletableFuture<Boolean> verdict(String name) {
        return boundByName.computeIfAbsent(name, unused -> new CompletableFuture<>());
    }

    private static NodeFixture node(String name, NodeState node) {
        int gpus = TraceSample.gpus(node);
        return (gpus == 0 ? NodeFixture.plain(name) : NodeFixture.nvidia(name, gpus, MIB_PER_PART * TraceSample.PARTS))
                .resource("cpu", node.allocatable().milliCpu() + "m")
                .resource("memory", node.allocatable().memoryBytes());
    }

    private static PodFixture pod(String name, Demand demand) {
        PodFixture pod = PodFixture.pod(name, "cpu", demand.host().milliCpu() + "m")
                .limit("memory", demand.host().memoryBytes());
        TraceSample.ask(demand)
                .ifPresent(ask ->
                        pod.limit(Keys.NVIDIA, ask.count()).limit(Keys.NVIDIA_MEMORY, MIB_PER_PART * ask.memory()));
        return pod;
    }
}
