package io.gpuberth.report.inspect;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Refusal;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.inspect.NodeReport.Trouble;
import io.gpuberth.report.inspect.NodeReport.TroubleCode;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** What an operator should look into on a node. A cordoned node and a repartition under way are no trouble. */
public final class NodeTroubles {
    static final String NOT_READY = "the node is not Ready";

    private static final int MOST_IDS = 3;

    private NodeTroubles() {}

    public static List<Trouble> of(NodeView node, ClusterCache cache) {
        List<Trouble> troubles = new ArrayList<>();
        if (!node.facts().ready()) {
            troubles.add(new Trouble(TroubleCode.NOT_READY, NOT_READY));
        }
        cache.vendors().hooks(TroubleHook.class).stream()
                .flatMap(hook -> hook.trouble(node.facts(), cache.watchedObjects()).stream())
                .forEach(message -> troubles.add(new Trouble(TroubleCode.PARTITIONING, message)));
        List<String> faults = faults(node);
        Set<String> accounted = new HashSet<>();
        for (Pool pool : node.bound().pools()) {
            Refusal closed = pool.closed();
            if (closed == null) {
                troubles.addAll(outOfService(pool));
            } else if (isClosedForPartitioning(node, pool, cache)) {
                accounted.add(pool.resource());
            } else if (faults.stream().noneMatch(fault -> fault.contains(RefusalMessages.cause(closed)))) {
                troubles.add(new Trouble(TroubleCode.CLOSED, RefusalMessages.of(closed)));
            }
            Set<String> tooSmall = tooSmall(node, pool);
            describe(
                            pool,
                            at -> pool.overfilled(at)
                                    || tooSmall.contains(pool.devices().get(at).id()),
                            "overfilled: pods hold more than there is")
                    .ifPresent(message -> {
                        troubles.add(new Trouble(TroubleCode.OVERFILLED, message));
                        accounted.add(pool.resource());
                    });
        }
        troubles.addAll(overcommitted(node, accounted));
        faults.forEach(fault -> troubles.add(new Trouble(TroubleCode.FAULT, fault)));
        return troubles;
    }

    static List<String> faults(NodeView node) {
        List<String> faults = new ArrayList<>(node.faults());
        for (BoundPod boundPod : node.boundPods()) {
            if (!boundPod.fault().isEmpty()) {
                faults.add(boundPod.pod().facts().ref() + " is " + boundPod.counted() + ": " + boundPod.fault());
            }
        }
        return faults;
    }

    /** Where the kubelet picks the devices, or they are gone, an excess shows only in the node's totals. */
    static List<Trouble> overcommitted(NodeView node, Set<String> except) {
        Map<String, Long> held = new TreeMap<>();
        for (BoundPod boundPod : node.boundPods()) {
            PodFacts pod = boundPod.pod().facts();
            for (Need need : boundPod.pod().demand().needs()) {
                String resource = need.resource();
                if (!pod.servedByDra() && !node.draResources().contains(resource) && !except.contains(resource)) {
                    held.merge(resource, pod.spec().request(resource), Long::sum);
                }
            }
        }
        List<Trouble> troubles = new ArrayList<>();
        held.forEach((resource, amount) -> {
            long has = Math.max(node.facts().capacity(resource), node.facts().allocatable(resource));
            if (amount > has) {
                troubles.add(new Trouble(
                        TroubleCode.OVERCOMMITTED,
                        "pods hold " + amount + " " + resource + ", and the node has " + has));
            }
        });
        return troubles;
    }

    /** The devices with a container that asks for more memory than all of theirs. It is counted as holding just all. */
    private static Set<String> tooSmall(NodeView node, Pool pool) {
        Set<String> ids = new HashSet<>();
        for (BoundPod boundPod : node.boundPods()) {
            for (Grant grant : boundPod.allocation().of(pool.resource())) {
                int at = pool.indexOf(grant.device());
                long size = at < 0 ? 0 : pool.devices().get(at).capacity().memory();
                if (size > 0 && grant.memory() >= size && asksForMore(boundPod, grant, size)) {
                    ids.add(grant.device());
                }
            }
        }
        return ids;
    }

    private static boolean asksForMore(BoundPod boundPod, Grant grant, long memory) {
        long devices = boundPod.allocation().of(grant.resource()).stream()
                .filter(each -> each.container().equals(grant.container()))
                .count();
        return boundPod.pod().demand().needs().stream()
                .filter(need -> need.resource().equals(grant.resource()))
                .flatMap(need -> need.asks().stream())
                .anyMatch(ask ->
                        ask.container().equals(grant.container()) && ask.count() == devices && ask.memory() > memory);
    }

    /** Then the vendor's hook says whether that is trouble. */
    private static boolean isClosedForPartitioning(NodeView node, Pool pool, ClusterCache cache) {
        return cache.vendors()
                .of(pool.resource())
                .hook(PartitioningHook.class)
                .flatMap(hook -> hook.partitioning(node.facts(), cache.watchedObjects()))
                .filter(partitioning -> partitioning.state() != NodeReport.PartitioningState.READY)
                .isPresent();
    }

    private static List<Trouble> outOfService(Pool pool) {
        return Arrays.stream(Device.Status.values())
                .filter(status -> status != Device.Status.OPEN)
                .flatMap(status ->
                        describe(
                                pool,
                                at -> pool.devices().get(at).status() == status,
                                NodeReport.Health.of(status).label())
                                .stream())
                .map(message -> new Trouble(TroubleCode.OUT_OF_SERVICE, message))
                .toList();
    }

    private static Optional<String> describe(Pool pool, IntPredicate affected, String state) {
        List<String> ids = IntStream.range(0, pool.devices().size())
                .filter(affected)
                .mapToObj(at -> pool.devices().get(at).id())
                .toList();
        if (ids.isEmpty()) {
            return Optional.empty();
        }
        String which = pool.plugin().is(Plugin.Trait.STEERABLE)
                ? (ids.size() == 1 ? "device " : "devices ") + Phrases.some(ids, MOST_IDS)
                : ids.size() + " of the " + Phrases.count(pool.devices().size(), "device");
        return Optional.of(which + " of " + pool.resource() + (ids.size() == 1 ? " is " : " are ") + state);
    }
}
