package io.gpuberth.model.policy;

import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.PodShape;
import io.gpuberth.model.Strategy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** What one node costs for a pod of 8 containers that only just fits or does not, and for a pod of one. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(ContainersBenchmark.CASES)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class ContainersBenchmark {
    static final int CASES = 1000;

    private record Case(NodeState node, Demand pod) {}

    @Param
    public PodShape shape = PodShape.ONE_CONTAINER;

    private final Policies policies = new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE);
    private final List<Case> fitting = new ArrayList<>();
    private final List<Case> refused = new ArrayList<>();

    @Setup
    public void draw() {
        Random random = new Random(1);
        while (fitting.size() < CASES || refused.size() < CASES) {
            Case next = new Case(PodShape.node(random), shape.pod(random));
            List<Case> cases = Fit.check(next.node(), next.pod()) == null ? fitting : refused;
            if (cases.size() < CASES) {
                cases.add(next);
            }
        }
    }

    @Benchmark
    public void fits(Blackhole sink) {
        fitting.forEach(each -> sink.consume(Fit.check(each.node(), each.pod())));
    }

    @Benchmark
    public void refused(Blackhole sink) {
        refused.forEach(each -> sink.consume(Fit.check(each.node(), each.pod())));
    }

    @Benchmark
    public void cost(Blackhole sink) {
        fitting.forEach(each -> sink.consume(policies.cost(each.node(), each.pod())));
    }
}
