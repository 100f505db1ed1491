package io.gpuberth.explain;

import io.gpuberth.cluster.ApiException;
import io.gpuberth.cluster.Cluster;
import io.gpuberth.cluster.ClusterReader;
import io.gpuberth.cluster.Patch;
import io.gpuberth.cluster.PodFacts;
import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Source;
import io.gpuberth.cluster.StillLoop;
import io.gpuberth.cluster.Watcher;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * The inventory that a replica would hold, from one list of each source. It needs no right but {@code list}.
 *
 * @param sources all that a replica would watch, and that bear on this cluster
 * @param refused those of them that RBAC kept out of it
 */
public record Snapshot(Inventory inventory, Judge judge, List<Source> sources, List<Source> refused) {

    /** The inventory keeps only facts, so {@code eachPod} is the one chance to see pods whole. */
    public static Snapshot take(ClusterReader reader, Vendors vendors, Policies policies, Consumer<JsonNode> eachPod) {
        StillLoop loop = new StillLoop(Instant.now());
        Lists lists = new Lists(reader, eachPod, new ArrayList<>(), new ArrayList<>());
        Inventory inventory = new Inventory(lists, loop, vendors, policies, Duration.ofDays(1));
        inventory.start();
        loop.drain();
        Set<Source> idle = ofAbsentVendors(inventory);
        Predicate<Source> matters = source -> !idle.contains(source);
        return new Snapshot(
                inventory,
                new Judge(inventory, loop, Duration.ofDays(1)),
                lists.sources().stream().filter(matters).toList(),
                lists.refused().stream().filter(matters).toList());
    }

    /** Nobody need be allowed to read AMD's profiles in a cluster without AMD nodes. */
    private static Set<Source> ofAbsentVendors(Inventory inventory) {
        Set<Vendor> present = inventory.views().stream()
                .flatMap(node -> node.idle().pools().stream())
                .map(pool -> inventory.vendors().of(pool.resource()))
                .collect(Collectors.toSet());
        return inventory.vendors().all().stream()
                .filter(vendor -> !present.contains(vendor))
                .flatMap(vendor -> vendor.sources(inventory.documents()).stream())
                .filter(Source::optional)
                .collect(Collectors.toSet());
    }

    private record Lists(ClusterReader reader, Consumer<JsonNode> eachPod, List<Source> sources, List<Source> refused)
            implements Cluster {
        @Override
        public Runnable watch(Source source, Watcher watcher) {
            sources.add(source);
            watcher.listing();
            try {
                reader.list(source, object -> {
                    if (source.equals(Source.PODS) && PodFacts.Phase.of(object) != PodFacts.Phase.FINISHED) {
                        eachPod.accept(object);
                    }
                    watcher.put(object);
                });
            } catch (ApiException e) {
                tolerate(source, e);
            }
            watcher.listed(0);
            return () -> {};
        }

        private void tolerate(Source source, ApiException failure) {
            boolean essential = source.equals(Source.PODS) || source.equals(Source.NODES);
            if (failure.status() == 403 && essential) {
                throw new ApiException(
                        403,
                        failure.getMessage()
                                + ". What is free on a device follows from the pods of every namespace,"
                                + " so this needs a ClusterRole with list on pods and nodes");
            }
            if (failure.status() == 403) {
                refused.add(source);
            } else if (!(source.optional() && failure.isNotFound())) {
                throw failure;
            }
        }

        @Override
        public CompletableFuture<Versions> versions(Source source) {
            throw listsOnly();
        }

        @Override
        public CompletableFuture<JsonNode> get(Ref object) {
            throw listsOnly();
        }

        @Override
        public CompletableFuture<JsonNode> patch(Patch patch) {
            throw listsOnly();
        }

        @Override
        public CompletableFuture<?> bind(Patch pod, String node) {
            throw listsOnly();
        }

        @Override
        public CompletableFuture<?> warn(Warning warning) {
            throw listsOnly();
        }

        @Override
        public void close() {}

        private static IllegalStateException listsOnly() {
            return new IllegalStateException("a snapshot only lists");
        }
    }
}
