package io.gpuberth.benchmark;

import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.RestApi;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** One case with one extender, once, in a namespace of its own: times the verbs, then has kube-scheduler bind a queue of pods. */
final class BenchmarkRun {
    private final BenchmarkCluster cluster;
    private final BenchmarkCase benchmarkCase;
    private final ExtenderKind extenderKind;
    private final BenchmarkOptions options;
    private final RestApi api;
    private final PodSizes sizes;
    private final String namespace;
    private final String podsPath;

    BenchmarkRun(
            BenchmarkCluster cluster,
            BenchmarkCase benchmarkCase,
            ExtenderKind extenderKind,
            BenchmarkOptions options) {
        this.cluster = cluster;
        this.benchmarkCase = benchmarkCase;
        this.extenderKind = extenderKind;
        this.options = options;
        api = cluster.plane.api();
        sizes = benchmarkCase.sizes(options.pods);
        namespace = newNamespace();
        podsPath = BenchmarkCluster.podsPath(namespace);
    }

    RunResult measure() throws IOException {
        List<JsonNode> queue = createQueue();
        try (RunningExtender extender = Extenders.start(extenderKind, cluster.plane, options)) {
            VerbTimer.Medians verbs = timeVerbs(extender);
            double podsPerSecond = schedule(queue, extender);
            cluster.awaitNone("every bound pod runs", podsPath + "?fieldSelector=status.phase!=Running");
            requireNoOverfill();
            var result = new RunResult(
                    benchmarkCase, extenderKind, verbs, podsPerSecond, retriedPods(), extender.peakResidentMib());
            // While the extender still runs, because it may have finalizers to remove.
            cluster.inParallel(queue, this::delete);
            cluster.awaitNone("the run's pods are gone", podsPath);
            return result;
        }
    }

    private String newNamespace() {
        String name = cluster.newNamespace();
        if (benchmarkCase == BenchmarkCase.QUOTA) {
            api.post(
                    "/api/v1/namespaces/" + name + "/resourcequotas",
                    Map.of(
                            "metadata", Map.of("name", "gpu"),
                            "spec", Map.of("hard", Map.of("limits." + Keys.NVIDIA_MEMORY, sizes.tightestQuota()))));
        }
        return name;
    }

    private List<JsonNode> createQueue() {
        List<JsonNode> queue = cluster.inParallel(
                IntStream.range(0, options.pods).boxed().toList(),
                i -> api.post(
                        podsPath,
                        cluster.kind
                                .pendingPod("pod-" + i, sizes.queue().get(i))
                                .build()));
        if (extenderKind == ExtenderKind.FLOOR) {
            // It chooses no device, so a plugin would have nothing to hand over.
            queue.forEach(pod -> cluster.kubelets.exempt(namespace, Manifests.name(pod)));
        }
        return queue;
    }

    /**
     * Every call brings the same pod with another size: it must exist, because some extenders write to it in filter. No
     * real pod changes its size, so this one has a namespace of its own, where it cannot upset the queue's quota.
     */
    private VerbTimer.Medians timeVerbs(RunningExtender extender) {
        JsonNode pod = api.post(
                BenchmarkCluster.podsPath(newNamespace()),
                cluster.kind.pendingPod("timed", PodSizes.SMALLEST).build());
        var timer = new VerbTimer(extender, cluster.nodes, call -> resized(pod, sizes.ofCall(call)));
        timer.awaitReady();
        // The floor shares this JVM, which stays warm from run to run.
        int warmUpSeconds =
                extenderKind == ExtenderKind.FLOOR ? Math.min(1, options.warmUpSeconds) : options.warmUpSeconds;
        VerbTimer.Medians medians = timer.measure(Duration.ofSeconds(warmUpSeconds));
        delete(pod);
        return medians;
    }

    private JsonNode resized(JsonNode pod, int mebibytes) {
        JsonNode limits = cluster.kind.pendingPod("", mebibytes).build().at("/spec/containers/0/resources/limits");
        JsonNode copy = pod.deepCopy();
        copy.withObject("/spec/containers/0/resources").set("limits", limits).set("requests", limits);
        return copy;
    }

    private double schedule(List<JsonNode> queue, RunningExtender extender) {
        var binds = new BindClock(queue.stream().map(Manifests::name).toList(), System::nanoTime);
        cluster.kubelets.onArrival(pod -> binds.bound(Manifests.name(pod)));
        try (ChildProcess scheduler =
                cluster.plane.startScheduler(extender.schedulerConfig().toString())) {
            binds.awaitAll(() -> {
                scheduler.requireAlive();
                extender.requireAlive();
                cluster.requireNoProblems();
            });
        }
        return binds.podsPerSecond();
    }

    /** The kubelets check each new pod against the other new ones, but know nothing of what the first pods hold. */
    private void requireNoOverfill() {
        var usage = new CardUsage(cluster.kind, cluster.runningPods);
        for (JsonNode pod : api.list(podsPath)) {
            cluster.kubelets
                    .given(pod)
                    .ifPresent(given -> given.values()
                            .forEach(shares -> shares.forEach(share -> usage.add(Manifests.nodeName(pod), share))));
        }
        cluster.requireNoProblems();
    }

    private long retriedPods() {
        return api.list("/api/v1/namespaces/" + namespace + "/events?fieldSelector=reason=FailedScheduling").stream()
                .map(event -> event.at("/involvedObject/name"))
                .distinct()
                .count();
    }

    private JsonNode delete(JsonNode pod) {
        return api.delete(Manifests.podPath(pod), Map.of("gracePeriodSeconds", 0));
    }
}
