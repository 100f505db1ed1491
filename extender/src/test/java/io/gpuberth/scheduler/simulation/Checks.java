package io.gpuberth.scheduler.simulation;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.testkit.Keys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** What must hold at every Binding, and once the faults have stopped. {@link Kubelet} checks the devices. */
final class Checks {
    static final String GROUP = "gpuberth.io/group";
    static final String GROUP_SIZE = "gpuberth.io/group-size";
    static final String AFFINITY = "gpuberth.io/device-affinity";
    static final String ANTI_AFFINITY = "gpuberth.io/device-anti-affinity";

    private final World world;
    private final Store store;

    Checks(World world) {
        this.world = world;
        this.store = world.store;
    }

    /** Fails the run at the Binding that takes the namespace over its quota, counted from the pods' own limits. */
    void enforceQuota(String namespace, long mebibytes) {
        store.observePods((before, bound) -> {
            if (Store.nodeOf(before).isEmpty() && !Store.nodeOf(bound).isEmpty()) {
                long used = store.pods().stream()
                        .filter(pod -> Store.ref(pod).namespace().equals(namespace))
                        .filter(pod -> !Store.nodeOf(pod).isEmpty() && !Store.isFinished(pod))
                        .flatMap(pod -> pod.path("spec").path("containers").valueStream())
                        .map(container -> container.path("resources").path("limits"))
                        .mapToLong(limits -> limits.path(Keys.NVIDIA).asLong(0)
                                * limits.path(Keys.NVIDIA_MEMORY).asLong(0))
                        .sum();
                if (used > mebibytes) {
                    throw new AssertionError(Store.ref(bound) + " takes its namespace to " + used
                            + " MiB, over the quota of " + mebibytes);
                }
            }
        });
    }

    /**
     * Fails the run at a Binding that breaks a selector of the form {@code team=x}. A partner may end while a bind is
     * under way, so any that has ever been on the card will do.
     */
    void enforceDeviceAffinity() {
        List<JsonNode> everBound = new ArrayList<>();
        store.observePods((before, pod) -> {
            if (!Store.nodeOf(before).isEmpty() || Store.nodeOf(pod).isEmpty()) {
                return;
            }
            List<JsonNode> live = everBound.stream()
                    .filter(other -> store.current(other)
                            .filter(now -> !Store.isFinished(now))
                            .isPresent())
                    .toList();
            for (JsonNode other : live) {
                if ((selects(pod, ANTI_AFFINITY, other) || selects(other, ANTI_AFFINITY, pod))
                        && !Collections.disjoint(cards(pod), cards(other))) {
                    throw new AssertionError(Store.ref(pod) + " shares a card with " + Store.ref(other));
                }
            }
            boolean first = selects(pod, AFFINITY, pod)
                    && live.stream().noneMatch(other -> selects(pod, AFFINITY, other) && selects(other, AFFINITY, pod));
            List<String> withPartners = everBound.stream()
                    .filter(other -> selects(pod, AFFINITY, other))
                    .flatMap(other -> cards(other).stream())
                    .toList();
            if (!Store.annotation(pod, AFFINITY).isEmpty() && !first && !withPartners.containsAll(cards(pod))) {
                throw new AssertionError(Store.ref(pod) + " has a card without a partner");
            }
            everBound.add(pod);
        });
    }

    /** Fails the run at the Binding of a member whose group has never had all its pods. */
    void enforceWholeGroups() {
        Map<String, Set<String>> created = new HashMap<>();
        store.observePods((before, pod) -> {
            if (!Store.annotation(pod, GROUP).isEmpty()) {
                Set<String> uids = created.computeIfAbsent(Store.annotation(pod, GROUP), name -> new HashSet<>());
                uids.add(Store.uid(pod));
                if (!Store.nodeOf(pod).isEmpty() && uids.size() < Integer.parseInt(Store.annotation(pod, GROUP_SIZE))) {
                    throw new AssertionError(Store.ref(pod) + " is bound before its group exists");
                }
            }
        });
    }

    /** Only a loss, or a pod outside the groups that races their start, can leave one so. */
    private Optional<String> partlyStartedGroup() {
        Set<Fault> losses = EnumSet.of(
                Fault.POD_DELETED,
                Fault.DELETED_IN_HAND_OFF,
                Fault.PLUGIN_DOWN,
                Fault.NODE_REPLACED,
                Fault.CARD_LOST,
                Fault.ODD_FIELD);
        if (!Collections.disjoint(losses, world.dice.struck())
                || store.pods().stream()
                        .anyMatch(pod -> Store.annotation(pod, GROUP).isEmpty())) {
            return Optional.empty();
        }
        Set<String> running = store.pods().stream()
                .filter(pod -> !Store.nodeOf(pod).isEmpty() && !Store.isFinished(pod))
                .map(pod -> Store.annotation(pod, GROUP))
                .collect(Collectors.toSet());
        return store.pods().stream()
                .filter(pod -> Store.nodeOf(pod).isEmpty() && running.contains(Store.annotation(pod, GROUP)))
                .map(pod -> Store.ref(pod) + " waits while its group runs")
                .findFirst();
    }

    private static boolean selects(JsonNode pod, String key, JsonNode other) {
        return Store.ref(pod).namespace().equals(Store.ref(other).namespace())
                && Store.annotation(pod, key)
                        .equals("team=" + other.at("/metadata/labels/team").asString(""));
    }

    private static List<String> cards(JsonNode pod) {
        return Json.parse(Store.annotation(pod, Keys.RECORD))
                .path("devices")
                .valueStream()
                .map(device -> Store.nodeOf(pod) + " " + device.path("resource") + " " + device.path("id"))
                .toList();
    }

    /** The first thing that has yet to come to rest; empty when all has. */
    Optional<String> unsettled() {
        if (world.expectsMore()) {
            return Optional.of("requests or retries are still under way");
        }
        return leftover().or(this::partlyStartedGroup).or(this::differenceFromFreshStart);
    }

    private Optional<String> leftover() {
        for (JsonNode pod : store.pods()) {
            if (Store.hasFinalizers(pod)) {
                return Optional.of(Store.ref(pod) + " still has the finalizer");
            }
            if (!Store.isFinished(pod) && !Store.annotation(pod, Keys.INTENT).isEmpty()) {
                return Optional.of(Store.ref(pod) + " still has an intent");
            }
            if (!Store.isFinished(pod) && Store.annotation(pod, Keys.BIND_PHASE).equals("allocating")) {
                return Optional.of(Store.ref(pod) + " is still in the bind phase allocating");
            }
        }
        for (JsonNode node : store.nodes()) {
            if (!Store.annotation(node, Keys.NODE_LOCK).isEmpty()) {
                return Optional.of(Store.ref(node) + " is still locked");
            }
        }
        return world.replicas.stream()
                .filter(each -> each.replica.binder().inFlight() > 0
                        || each.cache().watches().unready().isPresent())
                .map(each -> each.name + " is still binding, or not ready")
                .findFirst();
    }

    /** The fresh inventory has a timeline of its own and no background work, so it changes nothing. */
    private Optional<String> differenceFromFreshStart() {
        Timeline aside = new Timeline();
        // Past the pause that follows a failed admission, which would hide a pod that fits.
        aside.run(world.time.now() + 10_000);
        VirtualLoop loop = new VirtualLoop(aside);
        ClusterCache fresh = new ClusterCache(
                store.cluster,
                loop,
                World.VENDORS,
                World.TUNING.policies(),
                World.TUNING.staleAfter(),
                ServedScope.WHOLE_CLUSTER);
        fresh.start();
        aside.run(0);
        loop.kill();
        for (Instance each : world.replicas) {
            if (!contents(each.cache(), each.loop).equals(contents(fresh, loop))) {
                return Optional.of(each.name + "'s view differs from a fresh replica's");
            }
        }
        NodeEvaluator evaluator = new NodeEvaluator(fresh, loop, World.TUNING.schedulerTimeout());
        return fresh.pods().stream()
                .filter(pod -> !pod.facts().bound())
                .filter(pod -> fresh.nodes().stream()
                        .anyMatch(node -> evaluator.evaluate(pod).refusal(node) == null))
                .filter(pod -> fresh.groups()
                        .starting(pod)
                        .map(group -> evaluator.search(group).place().refusal())
                        .isEmpty())
                .map(pod -> pod.facts().ref() + " fits, and is not bound")
                .findFirst();
    }

    /** All of a view but its generations and times. */
    private static List<Object> contents(ClusterCache cache, VirtualLoop loop) {
        List<Object> contents = new ArrayList<>();
        contents.add(
                cache.pods().stream().sorted(Comparator.comparing(PodInfo::uid)).toList());
        contents.add(loop.read(() -> cache.intents().toList()));
        for (NodeView node : cache.views()) {
            contents.addAll(List.of(
                    node.facts(),
                    node.bound(),
                    node.offered(),
                    node.boundPods(),
                    node.assumedPods(),
                    node.reservations(),
                    node.handOffs().stallsAt().keySet(),
                    node.faults(),
                    node.annotationsToWrite()));
        }
        return contents;
    }
}
