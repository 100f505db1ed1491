package io.gpuberth.benchmark;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Selector;
import io.gpuberth.report.simulate.SimulationInput;
import io.gpuberth.testkit.ChildProcess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Every tenth node of a trace in Alibaba's CSV columns, and its pods, shuffled and cut at 130% of those nodes' GPUs. */
record TraceSample(List<NodeState> nodes, List<Demand> pods) {
    /** A GPU of the trace has this many parts. */
    static final int PARTS = 1_000;

    private static final int NODE_STEP = 10;
    private static final double LOAD = 1.3;

    static TraceSample read(Path nodeFile, Path podFile, int seed) {
        SimulationInput trace = SimulationInput.read(nodeFile, podFile, new Vendors(List.of()), System.err::println);
        List<NodeState> all = trace.nodes();
        List<NodeState> nodes = IntStream.range(0, all.size())
                .filter(i -> i % NODE_STEP == 0)
                .mapToObj(all::get)
                .toList();
        List<Demand> listed = trace.workload().pods();
        if (listed.stream()
                .flatMap(pod -> pod.needs().stream())
                .anyMatch(need -> !need.selector().equals(Selector.ANY))) {
            throw new BadInput(podFile + ": this benchmark has one model of GPU, so gpu_spec must be empty");
        }
        double room = LOAD * PARTS * nodes.stream().mapToInt(TraceSample::gpus).sum();
        List<Demand> pods = new ArrayList<>();
        for (int position : shuffled(listed.size(), seed)) {
            room -= parts(listed.get(position));
            if (room < 0) {
                break;
            }
            pods.add(listed.get(position));
        }
        return new TraceSample(nodes, pods);
    }

    int gpus() {
        return nodes.stream().mapToInt(TraceSample::gpus).sum();
    }

    static int gpus(NodeState node) {
        return node.pools().stream().mapToInt(pool -> pool.devices().size()).sum();
    }

    static Optional<Ask> ask(Demand pod) {
        return pod.needs().stream().flatMap(need -> need.asks().stream()).findFirst();
    }

    static long parts(Demand pod) {
        return ask(pod).map(ask -> ask.count() * ask.memory()).orElse(0L);
    }

    /** The sample is defined by Python's shuffle, which Java's does not reproduce. */
    private static int[] shuffled(int size, int seed) {
        String program = "import random; order = list(range(%d)); random.Random(%d).shuffle(order); print(*order)"
                .formatted(size, seed);
        return Arrays.stream(ChildProcess.run(List.of("python3", "-"), program)
                        .strip()
                        .split(" "))
                .mapToInt(Integer::parseInt)
                .toArray();
    }
}
