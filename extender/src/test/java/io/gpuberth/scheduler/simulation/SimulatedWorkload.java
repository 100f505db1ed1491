package io.gpuberth.scheduler.simulation;

import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A small, crowded cluster drawn from the seed, and what its users and hardware do to it. */
final class SimulatedWorkload {
    static final String LIMITED_NAMESPACE = "limited";
    static final long QUOTA_MIB = 16_000;

    /** Everything begins within this many milliseconds. */
    static final int SPAN = 12_000;

    private static final List<String> TEAMS = List.of("red", "blue");

    private enum PodKind {
        BIREN,
        GPUSHARE,
        NVIDIA,
        /** Two plugins that share one node lock. */
        BIREN_AND_NVIDIA
    }

    private final World world;
    private final Store store;
    private final Dice dice;
    private final List<PodKind> kinds = new ArrayList<>();
    private final Map<String, Integer> cardsByNode = new HashMap<>();

    /** Whether this run's pods choose whom they share a card with. */
    private boolean picky;

    SimulatedWorkload(World world) {
        this.world = world;
        this.store = world.store;
        this.dice = world.dice;
    }

    static ObjectNode quota(String namespace, long mebibytes) {
        ObjectNode quota = Json.object().put("kind", "ResourceQuota");
        quota.putObject("metadata").put("namespace", namespace).put("name", "gpu");
        quota.putObject("spec").putObject("hard").put("limits." + Keys.NVIDIA_MEMORY, Long.toString(mebibytes));
        return quota;
    }

    void start() {
        store.create(quota(LIMITED_NAMESPACE, QUOTA_MIB));
        store.observePods((before, pod) -> {
            if (Store.nodeOf(before).isEmpty() && !Store.nodeOf(pod).isEmpty()) {
                afterBinding(pod);
            }
        });
        PodKind usual = dice.oneOf(List.of(PodKind.values()));
        for (int i = dice.between(1, 2); i > 0; i--) {
            String name = "node-" + i;
            PodKind kind = dice.chance(0.8) ? usual : dice.oneOf(List.of(PodKind.values()));
            kinds.add(kind);
            if (dice.strikes(Fault.NODE_JOINS_LATE)) {
                world.later(dice.between(100, SPAN / 2), () -> {
                    world.replicas.stream()
                            .findFirst()
                            .ifPresent(slow -> slow.connection.lag(WatchSource.NODES, dice.delay()));
                    addNode(name, kind);
                });
            } else {
                addNode(name, kind);
            }
        }
        picky = dice.chance(0.3);
        boolean grouped = !picky && dice.chance(0.4);
        int burst = dice.between(100, SPAN / 2);
        List<ObjectNode> pods = new ArrayList<>();
        if (grouped) {
            Stream.of("first", "second").forEach(group -> pods.addAll(group(group)));
        }
        for (int i = grouped ? dice.between(0, 1) : dice.between(2, 5); i > 0; i--) {
            pods.add(pod("pod-" + i, dice.oneOf(kinds)));
        }
        for (ObjectNode pod : pods) {
            world.later(dice.chance(0.7) ? burst + dice.between(0, 20) : dice.between(100, SPAN), () -> addPod(pod));
        }
    }

    private void addNode(String name, PodKind kind) {
        world.time.note("{} joins: {}", name, kind);
        cardsByNode.put(name, dice.between(kind == PodKind.BIREN ? 2 : 1, 3));
        world.addNode(node(name, kind));
        if (dice.strikes(Fault.NODE_REPLACED)) {
            world.later(
                    dice.between(0, SPAN / 2), () -> world.kubelet(name).betweenAdmissions(() -> replace(name, kind)));
        }
        // With one card left, the gpushare plugin would give a waiting pod's lost card to the next pod too.
        if (cardsByNode.get(name) > (kind == PodKind.GPUSHARE ? 2 : 1) && dice.strikes(Fault.CARD_LOST)) {
            world.later(dice.between(0, SPAN), () -> loseCard(name, kind));
        }
        if (dice.strikes(Fault.PLUGIN_DOWN)) {
            world.later(dice.between(0, SPAN), () -> {
                world.time.note("{}'s plugins die", name);
                world.kubelet(name).stopPlugins();
                world.later(dice.delay(), world.kubelet(name)::startPlugins);
            });
        }
        while (dice.strikes(Fault.FOREIGN_WRITE)) {
            world.later(dice.between(0, SPAN), () -> store.node(name).ifPresent(this::scribble));
        }
    }

    private NodeFixture node(String name, PodKind kind) {
        int cards = cardsByNode.get(name);
        return switch (kind) {
            case BIREN -> NodeFixture.biren(name, cards);
            case GPUSHARE -> NodeFixture.gpushare(name, cards, 16);
            case NVIDIA -> NodeFixture.nvidia(name, cards, 16_000);
            case BIREN_AND_NVIDIA ->
                NodeFixture.nvidia(name, cards, 16_000)
                        .resource(Keys.BIREN, cards)
                        .annotate(Keys.BIREN_REGISTER, NodeFixture.birenRegister(cards, 1, 0));
        };
    }

    private ObjectNode pod(String name, PodKind kind) {
        PodFixture pod = PodFixture.pod(name);
        boolean nvidia = kind == PodKind.NVIDIA || (kind == PodKind.BIREN_AND_NVIDIA && dice.chance(0.5));
        for (int container = kind != PodKind.GPUSHARE && dice.chance(0.2) ? 2 : 1; container > 0; container--) {
            int cards = dice.chance(0.15) ? 2 : 1;
            if (nvidia) {
                pod.limit(Keys.NVIDIA, cards)
                        .limit(Keys.NVIDIA_MEMORY, dice.oneOf(List.of(4_000, 6_000, 10_000)))
                        .limit(Keys.NVIDIA_CORES, dice.oneOf(List.of(10, 30, 60)));
            } else if (kind == PodKind.GPUSHARE) {
                pod.limit(Keys.GPU_MEM, dice.oneOf(List.of(6, 10, 10)));
            } else {
                pod.limit(Keys.BIREN, cards);
            }
            if (container > 1) {
                pod.container("second");
            }
        }
        if (nvidia && dice.chance(0.2)) {
            pod.initContainer("init")
                    .limit(Keys.NVIDIA, 1)
                    .limit(Keys.NVIDIA_MEMORY, dice.oneOf(List.of(2_000, 12_000)));
        }
        if (picky) {
            pod.label("team", dice.oneOf(TEAMS));
            Stream.of(Checks.AFFINITY, Checks.ANTI_AFFINITY)
                    .filter(key -> dice.chance(0.4))
                    .forEach(key -> pod.annotate(key, "team=" + dice.oneOf(TEAMS)));
        }
        ObjectNode built = pod.build();
        built.withObjectProperty("metadata")
                .put("namespace", nvidia && dice.chance(0.7) ? LIMITED_NAMESPACE : "default");
        return built;
    }

    private List<ObjectNode> group(String name) {
        int size = dice.between(2, 3);
        String namespace = dice.chance(0.3) ? LIMITED_NAMESPACE : "default";
        List<ObjectNode> members = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            ObjectNode pod = pod(name + "-" + i, dice.oneOf(kinds));
            pod.withObjectProperty("metadata").put("namespace", namespace);
            pod.withObject("/metadata/annotations")
                    .put(Checks.GROUP, name)
                    .put(Checks.GROUP_SIZE, Integer.toString(size));
            members.add(pod);
        }
        return members;
    }

    private void addPod(ObjectNode manifest) {
        ObjectNode dated = manifest.deepCopy();
        dated.withObjectProperty("metadata")
                .put(
                        "creationTimestamp",
                        Instant.ofEpochSecond(world.time.now() / 1000).toString());
        JsonNode pod = store.create(dated);
        if (dice.strikes(Fault.POD_DELETED)) {
            world.later(dice.chance(0.3) ? dice.between(1, 50) : dice.delay(), () -> delete(pod, manifest));
        } else if (dice.chance(0.2)) {
            world.later(dice.between(1, SPAN), () -> complete(pod));
        }
        while (dice.strikes(Fault.FOREIGN_WRITE)) {
            world.later(dice.chance(0.5) ? dice.between(1, 50) : dice.delay(), () -> scribble(pod));
        }
    }

    private void afterBinding(JsonNode pod) {
        if (dice.strikes(Fault.DELETED_IN_HAND_OFF)) {
            world.later(dice.between(0, 100), () -> forceDelete(pod));
        }
        if (dice.strikes(Fault.ODD_FIELD)) {
            world.later(
                    dice.between(0, 3_000),
                    () -> store.edit(pod, it -> it.withObject("/spec/overhead").put("ephemeral-storage", "plenty")));
        }
    }

    /** Half of the deleted pods are made again under their name, as a StatefulSet's are. */
    private void delete(JsonNode pod, ObjectNode manifest) {
        Kubelet kubelet = kubeletOf(pod);
        if (kubelet == null || dice.chance(0.3)) {
            forceDelete(pod);
        } else {
            store.edit(pod, it -> it.withObjectProperty("metadata").put("deletionTimestamp", "2030-01-01T00:00:00Z"));
            world.later(dice.between(1, 3_000), () -> kubelet.stop(pod, () -> forceDelete(pod)));
        }
        if (dice.chance(0.5)) {
            onceGone(pod, () -> addPod(manifest));
        }
    }

    private void forceDelete(JsonNode pod) {
        world.time.note("{} is deleted", Store.ref(pod));
        Optional.ofNullable(kubeletOf(pod))
                .ifPresentOrElse(kubelet -> kubelet.forceDelete(pod), () -> store.forceDelete(pod));
    }

    private void onceGone(JsonNode pod, Runnable action) {
        if (store.current(pod).isEmpty()) {
            action.run();
        } else {
            world.later(100, () -> onceGone(pod, action));
        }
    }

    private void complete(JsonNode pod) {
        Kubelet kubelet = kubeletOf(pod);
        if (kubelet != null) {
            kubelet.stop(
                    pod,
                    () -> store.edit(pod, it -> it.withObjectProperty("status").put("phase", "Succeeded")));
        }
    }

    private Kubelet kubeletOf(JsonNode pod) {
        return store.current(pod).map(now -> world.kubelet(Store.nodeOf(now))).orElse(null);
    }

    private void scribble(JsonNode object) {
        store.edit(object, it -> it.withObject("/metadata/labels").put("seen", "at-" + world.time.now()));
    }

    private void replace(String name, PodKind kind) {
        world.time.note("{} is deleted, with its pods", name);
        store.delete(store.node(name).orElseThrow());
        store.pods().stream().filter(pod -> Store.nodeOf(pod).equals(name)).forEach(world.kubelet(name)::collect);
        world.later(dice.between(1, 2_000), () -> {
            world.time.note("{} is made again", name);
            world.addNode(node(name, kind));
        });
    }

    private void loseCard(String name, PodKind kind) {
        int last = cardsByNode.merge(name, -1, Integer::sum);
        world.time.note("{} loses card {}", name, last);
        List.of("" + last, "card_" + last, "GPU-" + name + "-" + last).forEach(world.kubelet(name)::loseCard);
        ObjectNode smaller = node(name, kind).build();
        Consumer<Consumer<ObjectNode>> write = change -> store.node(name).ifPresent(node -> store.edit(node, change));
        Consumer<ObjectNode> kubelets = it -> it.set("status", smaller.get("status"));
        Consumer<ObjectNode> plugins = it -> Store.annotations(it).setAll(Store.annotations(smaller));
        // The plugin and the kubelet each report the loss in their own time.
        write.accept(
                kind != PodKind.GPUSHARE
                        ? kubelets
                        : it -> it.withObject("/status/capacity").put(Keys.GPU_COUNT, Integer.toString(last)));
        world.later(dice.chance(0.3) ? 0 : dice.between(1, 10_000), () -> write.accept(kubelets.andThen(plugins)));
    }
}
