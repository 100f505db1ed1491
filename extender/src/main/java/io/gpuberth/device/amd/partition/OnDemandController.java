package io.gpuberth.device.amd.partition;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.partition.OnDemandPlanner.CachedAmdNode;
import io.gpuberth.device.amd.partition.OnDemandPlanner.NodeAndProfile;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.Tenant;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repartitions on demand, on a thread of its own. Every replica advances every such run, so none has to lead and any
 * may be evicted by the very taint that it set.
 */
public final class OnDemandController implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OnDemandController.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final Duration LONGEST_BETWEEN_CHOICES = Duration.ofSeconds(10);
    private static final Duration SKIP_BLOCKED_FOR = Duration.ofMinutes(1);

    record OnDemandLimits(Duration after, Duration coolDown, int maxNodes, Duration timeout) {}

    private final AmdNodeClient nodeClient;
    private final ClusterCache cache;
    private final AmdVendor amd;
    private final OnDemandLimits limits;
    private final Clock clock = Clock.systemUTC();
    private final OnDemandPlanner planner;
    private final Map<Run.Step, Counter> ended = new EnumMap<>(Run.Step.class);
    private final Map<String, RepartitionRunner> runners = new TreeMap<>();
    private final Map<NodeAndProfile, Instant> skippedUntil = new HashMap<>();
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new NamedThreadFactory("berth-repartition"));
    private Instant nextChoice = Instant.MIN;
    private String lastFault = "";

    private OnDemandController(
            KubeClient api, Settings settings, AmdVendor amd, ClusterCache cache, MeterRegistry meters) {
        this.nodeClient =
                new AmdNodeClient(api, amd, settings.find(Catalog.NODE_SELECTOR).orElse(LabelSelector.EVERYTHING));
        this.cache = cache;
        this.amd = amd;
        this.limits = new OnDemandLimits(
                settings.get(Catalog.REPARTITION_AFTER),
                settings.get(Catalog.REPARTITION_COOL_DOWN),
                settings.get(Catalog.REPARTITION_MAX_NODES),
                settings.get(Catalog.REPARTITION_TIMEOUT));
        this.planner = new OnDemandPlanner(nodeClient, cache, amd, limits);
        for (Run.Step outcome : EnumSet.range(Run.Step.DONE, Run.Step.FAILED)) {
            ended.put(
                    outcome,
                    Counter.builder("berth.repartitions")
                            .description("Repartitions on demand whose end this replica recorded.")
                            .tag("result", outcome.label())
                            .register(meters));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a tick lets no exception out
    public static OnDemandController start(
            KubeClient api, Settings settings, AmdVendor amd, ClusterCache cache, MeterRegistry meters) {
        OnDemandController controller = new OnDemandController(api, settings, amd, cache, meters);
        controller.thread.scheduleWithFixedDelay(
                () -> controller.logFailures(controller::tick), 0, TICK.toMillis(), TimeUnit.MILLISECONDS);
        return controller;
    }

    @Override
    public void close() {
        thread.shutdownNow();
        nodeClient.close();
    }

    private void tick() {
        if (cache.watches().unready().isPresent()) {
            return;
        }
        nodeClient.useProfiles(cache.watchedObjects());
        Map<String, CachedAmdNode> marked = amdNodes(facts -> facts.labels().containsKey(AmdKeys.REPARTITIONING));
        marked.forEach((name, node) -> {
            Run run = node.amd().run();
            if (run != null && run.origin() == Run.Origin.DEMAND && run.step().isActive()) {
                runners.computeIfAbsent(name, any -> runner(name, run.id()));
            }
        });
        List.copyOf(runners.keySet()).forEach(node -> logFailures(() -> advance(node)));
        long inFlight = marked.values().stream()
                .filter(node -> OnDemand.isInFlight(node.amd()))
                .count();
        // Until the watch shows our own write, the same pods would seem to need a second node.
        if (inFlight < limits.maxNodes()
                && marked.keySet().containsAll(runners.keySet())
                && !clock.instant().isBefore(nextChoice)) {
            nextChoice = clock.instant().plus(Collections.min(List.of(limits.after(), LONGEST_BETWEEN_CHOICES)));
            choose();
        }
    }

    private void advance(String node) {
        requireNonNull(runners.get(node)).advance().ifPresent(ending -> {
            runners.remove(node);
            Counter counter = ended.get(ending.step());
            if (ending.recordedHere() && counter != null) {
                counter.increment();
            }
            boolean well = ending.step() == null || ending.step() == Run.Step.DONE;
            (well ? LOG.atInfo() : LOG.atWarn()).addKeyValue("node", node).log("Repartition: {}", ending.text());
        });
    }

    private void choose() {
        Instant now = clock.instant();
        skippedUntil.values().removeIf(now::isAfter);
        Map<String, CachedAmdNode> nodes = amdNodes(any -> true);
        // Each blocked choice is skipped from then on, so blocked nodes and profiles cannot starve the others.
        int skipped;
        do {
            skipped = skippedUntil.size();
            planner.choose(nodes, skippedUntil.keySet(), now)
                    .ifPresent(choice -> takeIfUnchanged(requireNonNull(nodes.get(choice.node())), choice));
        } while (skippedUntil.size() > skipped);
    }

    private void takeIfUnchanged(CachedAmdNode cached, OnDemand.Choice choice) {
        LiveAmdNode node = nodeClient.node(choice.node());
        if (node.facts().version() == cached.view().facts().version()) {
            takeNode(node, choice);
        }
    }

    private void takeNode(LiveAmdNode node, OnDemand.Choice choice) {
        int others = choice.pods().size() - 1;
        String reason = "for pod " + choice.pods().get(0) + (others > 0 ? " and " + others + " more" : "");
        Profile profile =
                TargetProfiles.named(nodeClient, node, choice.profile()).profile();
        RepartitionPlan plan = RepartitionPlan.of(
                nodeClient,
                node,
                new Procedure.Goal(Run.Origin.DEMAND, profile, false, false, reason),
                RepartitionPlan.Overrides.NONE);
        Optional<String> obstacle = Stream.of(
                        plan.blockers().stream(),
                        plan.leaving().stream().filter(Tenant::usesGpu).map(pod -> pod.key() + " holds a GPU"),
                        plan.budgets().stream()
                                .map(budget -> "the disruption budget " + budget.key() + " is in the way"))
                .flatMap(each -> each)
                .findFirst();
        if (obstacle.isPresent()) {
            skippedUntil.put(
                    new NodeAndProfile(node.name(), profile.name()),
                    clock.instant().plus(SKIP_BLOCKED_FOR));
            LOG.atInfo().addKeyValue("node", node.name()).log("Not repartitioned {}: {}", reason, obstacle.get());
            return;
        }
        runners.put(node.name(), runner(node.name(), RepartitionRunner.begin(nodeClient, node, plan.goal(), clock)));
    }

    private RepartitionRunner runner(String node, String id) {
        return new RepartitionRunner(
                nodeClient,
                new Procedure(limits.timeout(), limits.maxNodes()),
                clock,
                node,
                id,
                line -> LOG.atInfo().addKeyValue("node", node).log("Repartition: {}", line));
    }

    private Map<String, CachedAmdNode> amdNodes(Predicate<NodeFacts> wanted) {
        Map<String, CachedAmdNode> nodes = new TreeMap<>();
        for (NodeView view : cache.nodes()) {
            if (wanted.test(view.facts())
                    && nodeClient.nodeSelector().matches(view.facts().labels())) {
                amd.read(view.facts(), cache.watchedObjects())
                        .ifPresent(node -> nodes.put(view.name(), new CachedAmdNode(view, node)));
            }
        }
        return nodes;
    }

    /** A conflict is another replica doing the same. */
    private void logFailures(Runnable task) {
        try {
            task.run();
        } catch (ApiException | BadInput e) {
            String fault = String.valueOf(e.getMessage());
            if (!(e instanceof ApiException api && api.isConflict()) && !fault.equals(lastFault)) {
                lastFault = fault;
                LOG.warn("Cannot repartition on demand: {}", fault);
            }
        } catch (RuntimeException e) {
            if (!thread.isShutdown()) {
                LOG.error("Internal fault", e);
            }
        }
    }
}
