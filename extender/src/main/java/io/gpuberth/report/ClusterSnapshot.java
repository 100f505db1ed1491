package io.gpuberth.report;

import io.gpuberth.device.Hook.WatchHook;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.InlineLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchClient;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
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
 * The cache that a replica would hold, from one list of each source. It needs no right but {@code list}.
 *
 * @param sources all that a replica would watch, and that bear on this cluster
 * @param refused those of them that RBAC kept out of it
 */
public record ClusterSnapshot(
        ClusterCache cache, NodeEvaluator evaluator, List<WatchSource> sources, List<WatchSource> refused) {

    static ClusterSnapshot take(
            ClusterReader reader,
            Vendors vendors,
            Policies policies,
            ServedScope scope,
            Consumer<JsonNode> eachPod,
            List<JsonNode> newQuotas) {
        InlineLoop loop = new InlineLoop(Instant.now());
        ListOnce lists = new ListOnce(reader, eachPod, newQuotas, new ArrayList<>(), new ArrayList<>());
        ClusterCache cache = new ClusterCache(lists, loop, vendors, policies, Duration.ofDays(1), scope);
        cache.start();
        loop.drain();
        Set<WatchSource> idle = ofAbsentVendors(cache);
        Predicate<WatchSource> matters = source -> !idle.contains(source);
        return new ClusterSnapshot(
                cache,
                new NodeEvaluator(cache, loop, Duration.ofDays(1)),
                lists.sources().stream().filter(matters).toList(),
                lists.refused().stream().filter(matters).toList());
    }

    /** The node that a user names, as NAME or node/NAME. */
    public NodeView node(String argument) {
        String name = argument.replaceFirst("^(node|nodes|no)/", "");
        NodeView node = cache.view(name);
        if (cache.isOutside(name)) {
            throw new ApiException(
                    404,
                    ObjectRef.node(name) + " is outside Berth's node-selector "
                            + Text.quote(cache.nodeSelector().text()));
        }
        if (node == null) {
            List<String> names = cache.views().stream().map(NodeView::name).toList();
            throw new ApiException(404, Text.withHint(ObjectRef.node(name) + " was not found", name, names));
        }
        return node;
    }

    /** Nobody need be allowed to read a vendor's own objects in a cluster without its devices. */
    private static Set<WatchSource> ofAbsentVendors(ClusterCache cache) {
        Set<Vendor> present = cache.views().stream()
                .flatMap(node -> node.idle().pools().stream())
                .map(pool -> cache.vendors().of(pool.resource()))
                .collect(Collectors.toSet());
        return cache.vendors().all().stream()
                .filter(vendor -> !present.contains(vendor))
                .flatMap(vendor -> vendor.hook(WatchHook.class).stream())
                .flatMap(hook -> hook.sources(cache.watchedObjects()).stream())
                .filter(WatchSource::optional)
                .collect(Collectors.toSet());
    }

    private record ListOnce(
            ClusterReader reader,
            Consumer<JsonNode> eachPod,
            List<JsonNode> newQuotas,
            List<WatchSource> sources,
            List<WatchSource> refused)
            implements WatchClient {
        @Override
        public Runnable watch(WatchSource source, Watcher watcher) {
            sources.add(source);
            watcher.listing();
            try {
                reader.list(source, object -> {
                    if (source.equals(WatchSource.PODS) && PodFacts.PodPhase.of(object) != PodFacts.PodPhase.FINISHED) {
                        eachPod.accept(object);
                    }
                    watcher.put(object);
                });
            } catch (ApiException e) {
                tolerate(source, e);
            }
            if (source.equals(WatchSource.QUOTAS)) {
                newQuotas.forEach(watcher::put);
            }
            watcher.listed(0);
            return () -> {};
        }

        private void tolerate(WatchSource source, ApiException failure) {
            boolean essential = source.equals(WatchSource.PODS) || source.equals(WatchSource.NODES);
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
        public CompletableFuture<Cluster.Versions> versions(WatchSource source) {
            throw new IllegalStateException("a snapshot only lists");
        }
    }
}
