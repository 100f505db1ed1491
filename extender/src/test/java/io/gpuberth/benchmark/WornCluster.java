package io.gpuberth.benchmark;

import io.gpuberth.input.Json;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes the cluster file on which docs/performance.md measures {@code berth defrag}, and prints the moves allowed and
 * the most GPUs that they could free. Arguments: NODES.csv PODS.csv SEED COPIES OUT.json.
 */
final class WornCluster {
    private static final int CARD_MIB = 16_000;
    private static final int SLOTS = 10;

    private record TracePod(String name, long cpu, long memory, int count, int mebibytes, boolean controlled) {}

    private record TraceNode(String name, long cpu, long memory, int cards, Map<TracePod, List<Integer>> pods) {
        int free(int card) {
            List<TracePod> on = pods.entrySet().stream()
                    .filter(each -> each.getValue().contains(card))
                    .map(Map.Entry::getKey)
                    .toList();
            return on.size() == SLOTS
                    ? 0
                    : CARD_MIB - on.stream().mapToInt(TracePod::mebibytes).sum();
        }

        boolean hasHostRoom(TracePod pod) {
            return pod.cpu() + pods.keySet().stream().mapToLong(TracePod::cpu).sum() <= cpu
                    && pod.memory()
                                    + pods.keySet().stream()
                                            .mapToLong(TracePod::memory)
                                            .sum()
                            <= memory;
        }
    }

    private WornCluster() {}

    public static void main(String[] arguments) throws IOException {
        List<TraceNode> nodes = rows(arguments[0]).stream()
                .map(row -> new TraceNode(
                        row.get("sn"),
                        number(row, "cpu_milli"),
                        number(row, "memory_mib"),
                        number(row, "gpu"),
                        new LinkedHashMap<>()))
                .toList();
        wear(
                nodes,
                rows(arguments[1]).stream()
                        .filter(row -> number(row, "num_gpu") > 0)
                        .toList(),
                new Random(Long.parseLong(arguments[2])));
        int copies = Integer.parseInt(arguments[3]);
        List<JsonNode> objects = new ArrayList<>();
        for (int copy = 0; copy < copies; copy++) {
            for (TraceNode node : nodes) {
                add(node, "-" + copy, objects);
            }
        }
        Json.MAPPER.writeValue(Path.of(arguments[4]), Map.of("kind", "List", "items", objects));
        int moves = nodes.stream().mapToInt(node -> node.pods().size()).sum() / 10 * copies;
        System.out.println("--max-moves " + moves + " can free at most " + bound(nodes, copies, moves) + " GPUs");
    }

    private static void wear(List<TraceNode> nodes, List<Map<String, String>> rows, Random dice) {
        int[][] free = nodes.stream()
                .map(node -> IntStream.range(0, node.cards()).map(node::free).toArray())
                .toArray(int[][]::new);
        List<Runnable> endings = new ArrayList<>();
        for (long room = nodes.stream().mapToLong(TraceNode::cards).sum() * CARD_MIB * 9 / 10; room > 0; ) {
            Map<String, String> row = rows.get(dice.nextInt(rows.size()));
            TracePod pod = new TracePod(
                    "p" + endings.size(),
                    number(row, "cpu_milli"),
                    number(row, "memory_mib"),
                    number(row, "num_gpu"),
                    number(row, "gpu_milli") * CARD_MIB / 1000,
                    dice.nextInt(5) >= 2);
            room -= (long) pod.count() * pod.mebibytes();
            int at = bestFit(pod, nodes, free);
            if (at >= 0) {
                TraceNode node = nodes.get(at);
                node.pods()
                        .put(
                                pod,
                                IntStream.range(0, node.cards())
                                        .filter(card -> free[at][card] >= pod.mebibytes())
                                        .boxed()
                                        .sorted(Comparator.comparingInt(card -> free[at][card]))
                                        .limit(pod.count())
                                        .toList());
                Arrays.setAll(free[at], node::free);
                endings.add(() -> node.pods().remove(pod));
            }
        }
        Collections.shuffle(endings, dice);
        endings.subList(0, endings.size() / 4).forEach(Runnable::run);
    }

    /** The node with the tightest card, and of those the fullest; or -1. */
    private static int bestFit(TracePod pod, List<TraceNode> nodes, int[][] free) {
        int best = -1;
        long least = Long.MAX_VALUE;
        for (int at = 0; at < free.length; at++) {
            int fitting = 0;
            long tightest = CARD_MIB;
            long sum = 0;
            for (int left : free[at]) {
                fitting += left >= pod.mebibytes() ? 1 : 0;
                tightest = left >= pod.mebibytes() ? Math.min(tightest, left) : tightest;
                sum += left;
            }
            long rank = (tightest << 32) + sum;
            if (fitting >= pod.count() && rank < least && nodes.get(at).hasHostRoom(pod)) {
                best = at;
                least = rank;
            }
        }
        return best;
    }

    /** As if every pod found room, except one that fills a node of the largest size: moving that gains nothing. */
    private static int bound(List<TraceNode> nodes, int copies, int moves) {
        int largest = nodes.stream().mapToInt(TraceNode::cards).max().orElse(0);
        int[] best = new int[moves + 1];
        for (TraceNode node : Collections.nCopies(copies, nodes).stream()
                .flatMap(List::stream)
                .toList()) {
            int cost = node.pods().size();
            if (cost > 0 && node.pods().keySet().stream().allMatch(pod -> pod.controlled() && pod.count() < largest)) {
                for (int spent = moves; spent >= cost; spent--) {
                    best[spent] = Math.max(best[spent], best[spent - cost] + node.cards());
                }
            }
        }
        return best[moves];
    }

    private static void add(TraceNode node, String suffix, List<JsonNode> objects) {
        String name = node.name() + suffix;
        objects.add(NodeFixture.nvidia(name, node.cards(), CARD_MIB)
                .resource("cpu", node.cpu() + "m")
                .resource("memory", node.memory() + "Mi")
                .build());
        node.pods().forEach((pod, cards) -> {
            String devices = cards.stream()
                    .map(card -> "GPU-" + name + "-" + card + ",NVIDIA," + pod.mebibytes() + ",0:")
                    .collect(Collectors.joining());
            ObjectNode manifest = PodFixture.pod(pod.name() + suffix, Keys.NVIDIA, pod.count())
                    .limit(Keys.NVIDIA_MEMORY, pod.mebibytes())
                    .limit("cpu", pod.cpu() + "m")
                    .limit("memory", pod.memory() + "Mi")
                    .spec("nodeName", name)
                    .annotate(Keys.NVIDIA_ALLOCATED, devices + ";")
                    .build();
            if (pod.controlled()) {
                manifest.withArray("/metadata/ownerReferences")
                        .addObject()
                        .put("kind", "ReplicaSet")
                        .put("name", pod.name() + suffix)
                        .put("controller", true);
            }
            objects.add(manifest);
        });
    }

    private static List<Map<String, String>> rows(String file) throws IOException {
        List<String> lines = Files.readAllLines(Path.of(file));
        String[] columns = lines.get(0).split(",", -1);
        return lines.stream()
                .skip(1)
                .map(line -> line.split(",", -1))
                .map(cells -> IntStream.range(0, columns.length)
                        .boxed()
                        .collect(Collectors.toMap(i -> columns[i], i -> cells[i])))
                .toList();
    }

    private static int number(Map<String, String> row, String column) {
        return Integer.parseInt(row.get(column));
    }
}
