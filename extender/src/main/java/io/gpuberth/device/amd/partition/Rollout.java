package io.gpuberth.device.amd.partition;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.RepartitionRunner.RunEnd;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.model.amd.PlanAction;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Takes nodes through their plans, a few at a time. After a failure it starts no more. */
public final class Rollout {
    private static final Duration POLL = Duration.ofSeconds(1);

    private final AmdNodeClient nodeClient;
    private final Procedure procedure;
    private final RepartitionPlan.Overrides overrides;
    private final Clock clock;
    private final BiConsumer<String, String> progress;
    private final Map<String, RepartitionRunner> running = new LinkedHashMap<>();
    private final List<String> failed = new ArrayList<>();

    /** The nodes that did not reach their profile. */
    public record UnfinishedNodes(List<String> failed, List<String> notStarted) {}

    /** Progress is a node's name and a line. */
    public Rollout(
            AmdNodeClient nodeClient,
            Duration timeout,
            RepartitionPlan.Overrides overrides,
            Clock clock,
            BiConsumer<String, String> progress) {
        this.nodeClient = nodeClient;
        // The cap on nodes in flight applies only to runs on demand.
        this.procedure = new Procedure(timeout, Integer.MAX_VALUE);
        this.overrides = overrides;
        this.clock = clock;
        this.progress = progress;
    }

    /** Nodes that are out of service already go first. */
    public UnfinishedNodes run(List<RepartitionPlan> plans, int atOnce) throws InterruptedException {
        Deque<RepartitionPlan> waiting = plans.stream()
                .sorted(Comparator.comparing(plan -> plan.node().amd().state() == State.READY))
                .collect(Collectors.toCollection(ArrayDeque::new));
        while (!running.isEmpty() || (!waiting.isEmpty() && failed.isEmpty())) {
            while (running.size() < atOnce && !waiting.isEmpty() && failed.isEmpty()) {
                start(waiting.remove());
            }
            if (!running.entrySet().removeIf(each -> hasEnded(each.getKey(), each.getValue())) && !running.isEmpty()) {
                Thread.sleep(POLL.toMillis());
            }
        }
        return new UnfinishedNodes(
                List.copyOf(failed),
                waiting.stream().map(plan -> plan.node().name()).toList());
    }

    private boolean hasEnded(String node, RepartitionRunner runner) {
        Optional<RunEnd> ending = runner.advance();
        ending.ifPresent(end -> {
            progress.accept(node, end.text());
            if (end.step() != Run.Step.DONE) {
                failed.add(node);
            }
        });
        return ending.isPresent();
    }

    /** The node may have changed since the plan was shown, so it is planned again. */
    private void start(RepartitionPlan shown) {
        String node = shown.node().name();
        while (true) {
            try {
                startAsPlanned(RepartitionPlan.of(nodeClient, nodeClient.node(node), shown.goal(), overrides));
                return;
            } catch (ApiException | BadInput e) {
                if (!(e instanceof ApiException api && api.isConflict())) {
                    progress.accept(node, "cannot start: " + e.getMessage());
                    failed.add(node);
                    return;
                }
            }
        }
    }

    private void startAsPlanned(RepartitionPlan plan) {
        String node = plan.node().name();
        if (!plan.blockers().isEmpty()) {
            throw new BadInput(String.join("; ", plan.blockers()));
        }
        if (plan.action() == PlanAction.NOTHING) {
            progress.accept(node, "nothing to do");
            return;
        }
        String id = plan.action() == PlanAction.RESUME
                ? requireNonNull(plan.node().amd().run()).id()
                : RepartitionRunner.begin(nodeClient, plan.node(), plan.goal(), clock);
        running.put(
                node,
                new RepartitionRunner(nodeClient, procedure, clock, node, id, line -> progress.accept(node, line)));
    }
}
