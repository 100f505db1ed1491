package io.gpuberth.model.room;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.DevicePolicy;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Nodes with cards of 16 GiB, kept in plain numbers, so that a plan is checked without the planner's own code. */
final class SmallCluster implements MoveRules {
    private static final String GPU = "example.com/gpu";
    private static final int CARD = 16;
    private static final int CPUS = 10;
    private static final Plugin PLUGIN = Plugin.of(Plugin.GIB, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING);

    private record RunningPod(
            String node, List<Integer> cards, int memory, int cpus, boolean movable, boolean budgeted) {}

    private final Map<String, Integer> cardsByNode = new LinkedHashMap<>();
    private final Map<String, RunningPod> pods = new LinkedHashMap<>();
    private final Set<String> forbidden = new HashSet<>();
    private int allowance;
    private String last = "";

    static SmallCluster cluster() {
        return new SmallCluster();
    }

    static SmallCluster random(Random dice, int nodes, int mostCards, int mostPods) {
        SmallCluster cluster = new SmallCluster();
        cluster.allowance = dice.nextInt(3);
        for (int node = 0; node < nodes; node++) {
            String name = "n" + node;
            cluster.node(name, 1 + dice.nextInt(mostCards));
            for (int left = dice.nextInt(mostPods + 1); left > 0; left--) {
                int count = dice.nextInt(6) == 0 ? 2 : 1;
                int memory = 2 + dice.nextInt(9);
                int cpus = dice.nextInt(4);
                List<Integer> cards = new ArrayList<>(cluster.cardsFor(name, memory, cpus));
                Collections.shuffle(cards, dice);
                String id = "p" + cluster.pods.size();
                if (cards.size() >= count) {
                    cluster.pods.put(
                            id,
                            new RunningPod(
                                    name,
                                    cards.subList(0, count),
                                    memory,
                                    cpus,
                                    dice.nextInt(8) > 0,
                                    dice.nextInt(5) == 0));
                    cluster.forbidden.add(id + "@n" + dice.nextInt(4 * nodes));
                }
            }
        }
        return cluster;
    }

    SmallCluster node(String name, int cards) {
        cardsByNode.put(name, cards);
        last = name;
        return this;
    }

    /** On the node added last. */
    SmallCluster pod(String id, int memory, int card) {
        pods.put(id, new RunningPod(last, List.of(card), memory, 0, true, false));
        return this;
    }

    SmallCluster fixed(int memory, int card) {
        pods.put("fixed" + pods.size(), new RunningPod(last, List.of(card), memory, 0, false, false));
        return this;
    }

    DevicePod waiting(int count, int memory) {
        return DevicePod.waiting("waiting", demand(count, memory, 2));
    }

    MovePlanner planner() {
        return new MovePlanner(
                cardsByNode.keySet().stream().map(this::planned).toList(), Map.of("budget", allowance), this);
    }

    @Override
    public boolean accepts(String pod, String node) {
        return !forbidden.contains(pod + "@" + node);
    }

    @Override
    public Allocation place(DevicePod pod, PlannedNode node, List<PlannedMove> earlier) {
        return (Allocation) Fit.place(node.state(), pod.demand(), DevicePolicy.FIRST);
    }

    /** Fails unless each move is allowed, and fits when its turn comes. */
    void carryOut(List<PlannedMove> moves) {
        for (PlannedMove move : moves) {
            RunningPod pod = Objects.requireNonNull(pods.remove(move.pod()));
            List<Integer> cards = move.devices().grants().stream()
                    .map(grant -> Integer.valueOf(grant.device()))
                    .toList();
            assertThat(mayMove(move.pod(), pod, move.to()))
                    .as("%s is allowed", move)
                    .isTrue();
            assertThat(move.from()).isEqualTo(pod.node());
            assertThat(cards)
                    .doesNotHaveDuplicates()
                    .hasSameSizeAs(pod.cards())
                    .isSubsetOf(cardsFor(move.to(), pod.memory(), pod.cpus()));
            arrive(move.pod(), pod, move.to(), cards);
        }
    }

    /** Tries every sequence of that many moves, each onto the first cards that fit. */
    boolean canLetIn(DevicePod waiting, int moves) {
        if (moves == 0) {
            return cardsByNode.keySet().stream().anyMatch(node -> fits(waiting, node));
        }
        for (Map.Entry<String, RunningPod> each : new LinkedHashMap<>(pods).entrySet()) {
            RunningPod pod = each.getValue();
            for (String node : cardsByNode.keySet()) {
                if (node.equals(pod.node()) || !mayMove(each.getKey(), pod, node)) {
                    continue;
                }
                List<Integer> cards = cardsFor(node, pod.memory(), pod.cpus());
                if (cards.size() >= pod.cards().size()) {
                    int allowed = allowance;
                    arrive(
                            each.getKey(),
                            pod,
                            node,
                            cards.subList(0, pod.cards().size()));
                    boolean found = canLetIn(waiting, moves - 1);
                    pods.put(each.getKey(), pod);
                    allowance = allowed;
                    if (found) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    boolean fits(DevicePod waiting, String node) {
        Ask ask = waiting.demand().needs().get(0).asks().get(0);
        return cardsFor(node, ask.memory(), waiting.demand().host().milliCpu()).size() >= ask.count();
    }

    int idleCards() {
        return cardsByNode.entrySet().stream()
                .filter(node -> on(node.getKey()).isEmpty())
                .mapToInt(Map.Entry::getValue)
                .sum();
    }

    Set<String> podsOn(String node, int card) {
        return pods.entrySet().stream()
                .filter(pod -> pod.getValue().node().equals(node)
                        && pod.getValue().cards().contains(card))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private boolean mayMove(String id, RunningPod pod, String to) {
        return pod.movable() && accepts(id, to) && (!pod.budgeted() || allowance > 0);
    }

    private void arrive(String id, RunningPod pod, String node, List<Integer> cards) {
        pods.put(id, new RunningPod(node, cards, pod.memory(), pod.cpus(), false, pod.budgeted()));
        allowance -= pod.budgeted() ? 1 : 0;
    }

    private List<RunningPod> on(String node) {
        return pods.values().stream().filter(pod -> pod.node().equals(node)).toList();
    }

    private List<Integer> cardsFor(String node, long memory, long cpus) {
        int[] used = new int[cardsByNode.getOrDefault(node, 0)];
        int usedCpus = 0;
        for (RunningPod pod : on(node)) {
            pod.cards().forEach(card -> used[card] += pod.memory());
            usedCpus += pod.cpus();
        }
        return usedCpus + cpus > CPUS
                ? List.of()
                : IntStream.range(0, used.length)
                        .filter(card -> used[card] + memory <= CARD)
                        .boxed()
                        .toList();
    }

    private PlannedNode planned(String name) {
        List<Device> devices = IntStream.range(0, cardsByNode.getOrDefault(name, 0))
                .mapToObj(card ->
                        new Device(Integer.toString(card), "", "", 0, new Load(10, CARD, 100), Device.Status.OPEN))
                .toList();
        NodeState state = new NodeState(List.of(Pool.idle(GPU, PLUGIN, devices)), new Host(CPUS, 0), Host.NONE, null);
        List<DevicePod> planned = new ArrayList<>();
        for (Map.Entry<String, RunningPod> each : pods.entrySet()) {
            RunningPod pod = each.getValue();
            if (pod.node().equals(name)) {
                Demand demand = demand(pod.cards().size(), pod.memory(), pod.cpus());
                Allocation held = new Allocation(pod.cards().stream()
                        .map(card -> new Grant(GPU, "main", Lifetime.APP, card.toString(), pod.memory(), 0))
                        .toList());
                planned.add(new DevicePod(
                        each.getKey(), demand, held, pod.movable(), pod.budgeted() ? Set.of("budget") : Set.of()));
                state = state.with(held, demand.host());
            }
        }
        return new PlannedNode(name, state, planned);
    }

    private static Demand demand(int count, int memory, int cpus) {
        Need need = new Need(GPU, List.of(new Ask("main", Lifetime.APP, count, memory, 0, 0)), Selector.ANY);
        return new Demand(List.of(need), new Host(cpus, 0), Preference.NONE);
    }
}
