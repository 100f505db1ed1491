package io.gpuberth.model.policy;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Strategy;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** What one node, or one pod event, costs with nothing remembered. Each node has 8 cards, half of them in use. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class PlacementBenchmark {
    private static final int NODES = 1000;
    private static final List<Demand> PODS = Stream.of(12, 19, 25, 37, 50, 75, 100)
            .map(size -> Packing.needing(Packing.share(size), Packing.host(4, 16)))
            .toList();

    private final Random random = new Random(1);
    private final List<NodeState> nodes =
            Stream.generate(this::halfUsed).limit(NODES).toList();
    private final Policies leastWaste =
            new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE, Packing.mix(nodes, PODS));
    private final Policies binpack = new Policies(Strategy.BINPACK, Strategy.BINPACK);
    private final double[] costs = random.doubles(NODES).toArray();
    private final Census census = new Census();
    private int turn;

    public PlacementBenchmark() {
        nodes.forEach(node -> node.pools().forEach(census::addDevices));
        PODS.forEach(pod -> Collections.nCopies(100, pod).forEach(census::addPod));
    }

    @Benchmark
    @OperationsPerInvocation(NODES)
    public void fit(Blackhole sink) {
        Demand pod = nextPod();
        nodes.forEach(node -> sink.consume(Fit.check(node, pod)));
    }

    @Benchmark
    @OperationsPerInvocation(NODES)
    public void leastWasteCost(Blackhole sink) {
        Demand pod = nextPod();
        nodes.forEach(node -> sink.consume(leastWaste.cost(node, pod)));
    }

    @Benchmark
    @OperationsPerInvocation(NODES)
    public void binpackCost(Blackhole sink) {
        Demand pod = nextPod();
        nodes.forEach(node -> sink.consume(binpack.cost(node, pod)));
    }

    @Benchmark
    @OperationsPerInvocation(NODES)
    public List<Scores.Score> scores() {
        return Scores.of(costs);
    }

    @Benchmark
    @OperationsPerInvocation(2)
    public void podEvent(Blackhole sink) {
        comeAndGo(nextPod(), sink);
    }

    /** A size that no other pod has, so that the mix is worked out again each time. */
    @Benchmark
    @OperationsPerInvocation(2)
    public void podEventThatChangesTheMix(Blackhole sink) {
        comeAndGo(Packing.share(33), sink);
    }

    private void comeAndGo(Demand pod, Blackhole sink) {
        census.addPod(pod);
        sink.consume(census.mix());
        census.removePod(pod);
        sink.consume(census.mix());
    }

    private Demand nextPod() {
        turn = (turn + 1) % PODS.size();
        return PODS.get(turn);
    }

    private NodeState halfUsed() {
        int[] used = new int[8];
        random.ints(0, used.length).distinct().limit(4).forEach(card -> used[card] = 1 + random.nextInt(100));
        return Packing.node(used);
    }
}
