package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(
        name = "release-pods",
        description =
                "Take Berth's finalizer off every pod, and its marks off every node, after an uninstall or a rollback.",
        footer =
                "%nA running Berth releases pods by itself, and puts back the marks that it needs. Until a kubelet has admitted a released pod, deleting that pod"
                        + " with a grace period of 0 can give another pod the wrong device.")
final class ReleasePodsCommand implements Callable<Integer> {
    private static final int TRIES = 5;
    private static final long PAUSE_MILLIS = 200;

    @Spec
    private @Nullable CommandSpec spec;

    @Mixin
    private final SettingFlags flags = new SettingFlags(List.of(Catalog.KUBECONFIG, Catalog.CONTEXT));

    @Option(names = "--dry-run", description = "Only show which pods and nodes have them.")
    private boolean dryRun;

    @Option(names = "--nodes-only", description = "Only take the marks off the nodes, and touch no pod.")
    private boolean nodesOnly;

    @Override
    public Integer call() throws InterruptedException {
        CommandLine command = requireNonNull(spec).commandLine();
        try (KubeClient client = Wiring.client(flags.load())) {
            int forPods = nodesOnly ? CommandLine.ExitCode.OK : releaseAll(client, command);
            return removeMarks(client, command) ? forPods : CommandLine.ExitCode.SOFTWARE;
        }
    }

    /** Returns whether no mark is known to remain. */
    private boolean removeMarks(KubeClient client, CommandLine command) {
        Terminal out = new Terminal(command);
        MarkRemoval removal = new MarkRemoval(client, command);
        List<JsonNode> marked;
        try {
            marked = removal.markedNodes();
        } catch (ApiException e) {
            // Rights on pods alone are enough to release the pods.
            if (e.status() != 403 || nodesOnly) {
                throw e;
            }
            command.getErr().println("berth: the nodes were not checked for Berth's marks: " + e.getMessage());
            return true;
        }
        if (marked.isEmpty() && nodesOnly) {
            out.line("No node has the annotation " + NodeMarks.KEY + ".");
        }
        if (dryRun) {
            marked.forEach(node -> out.line(ObjectRef.of("Node", node) + ": marks would be removed"));
            return true;
        }
        return removal.removeFrom(marked);
    }

    private int releaseAll(KubeClient client, CommandLine command) throws InterruptedException {
        Terminal out = new Terminal(command);
        List<MetadataPatch> releases = new ArrayList<>();
        client.list(WatchSource.PODS, pod -> releaseOf(pod).ifPresent(releases::add));
        if (releases.isEmpty()) {
            out.line("No pod has the finalizer " + PodFacts.FINALIZER + ".");
            return CommandLine.ExitCode.OK;
        }
        if (dryRun) {
            releases.forEach(release -> out.line(release.target() + ": would be released"));
            return CommandLine.ExitCode.OK;
        }
        int failed = 0;
        for (MetadataPatch release : releases) {
            try {
                out.line(release.target() + ": " + write(client, release));
            } catch (ApiException e) {
                out.line(release.target() + ": not released: " + e.getMessage());
                failed++;
            }
        }
        if (failed > 0) {
            command.getErr()
                    .println("berth: " + failed + " of " + releases.size() + " pod(s) may still have the finalizer "
                            + PodFacts.FINALIZER + "; mend the cause and run this again");
            return CommandLine.ExitCode.SOFTWARE;
        }
        out.line("Released " + releases.size() + " pod(s) from the finalizer " + PodFacts.FINALIZER + ".");
        return CommandLine.ExitCode.OK;
    }

    /** Empty for a pod without the finalizer. It reads so little that no odd pod can stop it. */
    private static Optional<MetadataPatch> releaseOf(JsonNode pod) {
        JsonNode metadata = pod.path("metadata");
        if (metadata.path("finalizers").valueStream().map(Json::text).noneMatch(PodFacts.FINALIZER::equals)) {
            return Optional.empty();
        }
        MetadataPatch release = MetadataPatch.of(ObjectRef.of("Pod", pod), Json.text(metadata.path("uid")))
                .withoutFinalizer();
        // A bind may be under way, and must not go on without the finalizer.
        return Optional.of(
                Json.text(pod.path("spec").path("nodeName")).isEmpty()
                        ? release.at(ObjectRef.version(pod)).remove(Set.of(Intent.KEY))
                        : release);
    }

    /** Returns what became of the pod. */
    private static String write(Cluster cluster, MetadataPatch first) throws InterruptedException {
        for (int tried = 1; ; tried++) {
            try {
                Optional<MetadataPatch> release = tried == 1
                        ? Optional.of(first)
                        : releaseOf(cluster.get(first.target()).join());
                release.ifPresent(patch -> cluster.patch(patch).join());
                return release.isPresent() ? "released" : "released meanwhile";
            } catch (CompletionException e) {
                ApiException failure = ApiException.of(e);
                if (failure.isNotFound()) {
                    return "gone meanwhile";
                }
                // 422 is the answer when another pod has taken the name, and so has another UID.
                boolean changed = failure.isConflict() || (failure.status() == 422 && tried == 1);
                if (tried == TRIES || !(changed || failure.isRetryable())) {
                    throw failure;
                }
                Thread.sleep(PAUSE_MILLIS * tried);
            }
        }
    }
}
