package io.gpuberth.device.amd.partition;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.Tenant;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.NodeViewRef;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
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
 * Repartitions on demand, on a thread of its own. Every replica drives every such run, so none has to lead and any
 * may be evicted by the very taint that it set.
 */
public final class OnDemandController implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OnDemandController.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final Duration LONGEST_BETWEEN_CHOICES = Duration.ofSeconds(10);
    private static final Duration PASS_OVER = Duration.ofMinutes(1);

    /** The settings of the same names. */
    record Rules(Duration after, Duration coolDown, int maxNodes, Duration timeout) {}

    private final AmdNodeClient nodeClient;
    private final ClusterCache cache;
    private final AmdVendor amd;
    private final Rules rules;
    private final Clock clock;
    private final Matchmaker matchmaker;
    private final Map<Driver.Result, Counter> ended = new EnumMap<>(Driver.Result.class);
    private final Map<String, Driver> drivers = new TreeMap<>();
    private final Map<String, Instant> passedOver = new HashMap<>();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(task -> {
        Thread made = new Thread(task, "berth-repartition");
        made.setDaemon(true);
        return made;
    });
    private Instant nextChoice = Instant.MIN;
    private String lastFault = "";

    private OnDemandController(
            AmdNodeClient nodeClient,
            ClusterCache cache,
            AmdVendor amd,
            Rules rules,
            Clock clock,
            MeterRegistry meters) {
        this.nodeClient = nodeClient;
        this.cache = cache;
        this.amd = amd;
        this.rules = rules;
        this.clock = clock;
        this.matchmaker = new Matchmaker(nodeClient, cache, amd, rules);
        for (Driver.Result result : EnumSet.complementOf(EnumSet.of(Driver.Result.LOST))) {
            ended.put(
                    result,
                    Counter.builder("berth.repartitions")
                            .description("Repartitions on demand whose end this replica recorded.")
                            .tag("result", result.name().toLowerCase(Locale.ROOT))
                            .register(meters));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a tick lets no exception out
    public static OnDemandController start(
            Config credentials, Settings settings, AmdVendor amd, ClusterCache cache, MeterRegistry meters) {
        Rules rules = new Rules(
                settings.get(Catalog.REPARTITION_AFTER),
                settings.get(Catalog.REPARTITION_COOL_DOWN),
                settings.get(Catalog.REPARTITION_MAX_NODES),
                settings.get(Catalog.REPARTITION_TIMEOUT));
        OnDemandController controller = new OnDemandController(
                new AmdNodeClient(credentials, amd), cache, amd, rules, Clock.systemUTC(), meters);
        controller.thread.scheduleWithFixedDelay(
                () -> controller.logged(controller::tick), 0, TICK.toMillis(), TimeUnit.MILLISECONDS);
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
        nodeClient.useProfiles(cache.documents());
        Map<String, Matchmaker.Known> marked = known(facts -> facts.labels().containsKey(AmdKeys.REPARTITIONING));
        marked.forEach((name, node) -> {
            Run run = node.amd().run();
            if (run != null && run.origin() == Run.Origin.DEMAND && run.step().isActive()) {
                drivers.computeIfAbsent(name, any -> driver(name, run.id()));
            }
        });
        List.copyOf(drivers.keySet()).forEach(node -> logged(() -> advance(node)));
        long inFlight = marked.values().stream()
                .filter(node -> OnDemand.isInFlight(node.amd()))
                .count();
        // Until the watch shows our own claim, the same pods would seem to need a second node.
        if (inFlight < rules.maxNodes()
                && marked.keySet().containsAll(drivers.keySet())
                && !clock.instant().isBefore(nextChoice)) {
            nextChoice = clock.instant().plus(Collections.min(List.of(rules.after(), LONGEST_BETWEEN_CHOICES)));
            choose();
        }
    }

    private void advance(String node) {
        requireNonNull(drivers.get(node)).advance().ifPresent(ending -> {
            drivers.remove(node);
            Counter counter = ended.get(ending.result());
            if (ending.byUs() && counter != null) {
                counter.increment();
            }
            boolean well = ending.result() == Driver.Result.DONE || ending.result() == Driver.Result.LOST;
            (well ? LOG.atInfo() : LOG.atWarn()).addKeyValue("node", node).log("Repartition: {}", ending.text());
        });
    }

    private void choose() {
        Instant now = clock.instant();
        passedOver.values().removeIf(now::isAfter);
        Map<String, Matchmaker.Known> nodes = known(any -> true);
        matchmaker.choose(nodes, passedOver.keySet(), now).ifPresent(choice -> {
            Machine node = nodeClient.node(choice.node());
            if (node.facts().version()
                    == requireNonNull(nodes.get(choice.node())).view().facts().version()) {
                claim(node, choice);
            }
        });
    }

    private void claim(Machine node, OnDemand.Choice choice) {
        int others = choice.pods().size() - 1;
        String reason = "for pod " + choice.pods().get(0) + (others > 0 ? " and " + others + " more" : "");
        Profile profile = Goals.named(nodeClient, node, choice.profile()).profile();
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
            passedOver.put(node.name(), clock.instant().plus(PASS_OVER));
            LOG.atInfo().addKeyValue("node", node.name()).log("Not repartitioned {}: {}", reason, obstacle.get());
            return;
        }
        drivers.put(node.name(), driver(node.name(), Driver.begin(nodeClient, node, plan.goal(), clock)));
    }

    private Driver driver(String node, String id) {
        return new Driver(
                nodeClient,
                new Procedure(rules.timeout(), rules.maxNodes()),
                clock,
                node,
                id,
                line -> LOG.atInfo().addKeyValue("node", node).log("Repartition: {}", line));
    }

    private Map<String, Matchmaker.Known> known(Predicate<NodeFacts> wanted) {
        Map<String, Matchmaker.Known> nodes = new TreeMap<>();
        for (NodeViewRef ref : cache.refs()) {
            NodeView view = ref.view();
            if (wanted.test(view.facts())) {
                amd.read(view.facts(), cache.documents())
                        .ifPresent(node -> nodes.put(view.name(), new Matchmaker.Known(view, node)));
            }
        }
        return nodes;
    }

    /** A conflict is another replica doing the same. */
    private void logged(Runnable task) {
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
