package io.gpuberth.cli;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.scheduler.upkeep.MarkPatch;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine;
import tools.jackson.databind.JsonNode;

/** The part of {@code release-pods} that takes Berth's {@link NodeMarks} off every node. */
final class MarkRemoval {
    private static final int TRIES = 5;
    private static final long PAUSE_MILLIS = 200;

    /** Thousands of nodes must be done before the uninstall hook's deadline. */
    private static final int AT_ONCE = 8;

    private record NodeOutcome(String text, boolean failed) {}

    private final KubeClient client;
    private final CommandLine command;
    private final FactsReader facts = new FactsReader(List.of(NodeMarks.KEY));

    MarkRemoval(KubeClient client, CommandLine command) {
        this.client = client;
        this.command = command;
    }

    /** The nodes that have a record, without the bulk of their status. */
    List<JsonNode> markedNodes() {
        List<JsonNode> marked = new ArrayList<>();
        client.list(WatchSource.NODES, node -> {
            if (!Json.text(node.at("/metadata/annotations").path(NodeMarks.KEY)).isEmpty()) {
                node.withObjectProperty("metadata").remove("managedFields");
                node.withObjectProperty("status").retain("capacity", "allocatable");
                marked.add(node);
            }
        });
        return marked;
    }

    /** Returns whether no mark is known to remain. */
    boolean removeFrom(List<JsonNode> nodes) {
        Terminal out = new Terminal(command);
        int failed = 0;
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
        try {
            List<CompletableFuture<NodeOutcome>> outcomes = nodes.stream()
                    .map(node -> CompletableFuture.supplyAsync(() -> removeFrom(node), threads))
                    .toList();
            for (int i = 0; i < nodes.size(); i++) {
                NodeOutcome outcome = outcomes.get(i).join();
                out.line(ObjectRef.of("Node", nodes.get(i)) + ": " + outcome.text());
                failed += outcome.failed() ? 1 : 0;
            }
        } finally {
            threads.shutdownNow();
        }
        if (failed > 0) {
            command.getErr()
                    .println("berth: " + failed + " of " + nodes.size() + " node(s) still have the marks in "
                            + NodeMarks.KEY + "; mend the cause and run this again");
        } else if (!nodes.isEmpty()) {
            out.line("Took Berth's marks off " + nodes.size() + " node(s).");
        }
        return failed == 0;
    }

    private NodeOutcome removeFrom(JsonNode listed) {
        for (int tried = 1; ; tried++) {
            try {
                return removeOnce(tried == 1 ? listed : ApiException.await(client.get(ObjectRef.of("Node", listed))));
            } catch (BadInput e) {
                return new NodeOutcome("marks not removed: " + e.getMessage(), true);
            } catch (ApiException e) {
                if (e.isNotFound()) {
                    return new NodeOutcome("gone meanwhile", false);
                }
                if (tried == TRIES || !(e.isConflict() || e.isRetryable())) {
                    return new NodeOutcome("marks not removed: " + e.getMessage(), true);
                }
                LockSupport.parkNanos(Duration.ofMillis(PAUSE_MILLIS * tried).toNanos());
            }
        }
    }

    private NodeOutcome removeOnce(JsonNode node) {
        MarkPatch removal = MarkPatch.removal(facts.node(node))
                .orElseThrow(() -> new BadInput(NodeMarks.KEY
                        + " cannot be read; use the release that wrote it, or remove it and the marks by hand"));
        if (!removal.isEmpty()) {
            ApiException.await(removal.send(client));
        }
        return new NodeOutcome("marks removed", false);
    }
}
