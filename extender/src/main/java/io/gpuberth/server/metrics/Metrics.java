package io.gpuberth.server.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.kube.WatchSource;
import io.gpuberth.model.Reason;
import io.gpuberth.report.Gauges;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.extender.Verbs;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmInfoMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A replica's counters and timers. Each series exists from the start, so that its first increase shows. */
public final class Metrics implements Telemetry, AutoCloseable {
    public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private static final List<String> VERBS =
            List.of("filter", "prioritize", "bind", "preempt", Verbs.PRIORITIZE_CPU_PODS);
    private static final Duration[] BUCKETS = IntStream.of(
                    250, 1_000, 2_500, 10_000, 25_000, 100_000, 250_000, 1_000_000, 2_500_000, 10_000_000, 30_000_000)
            .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
            .toArray(Duration[]::new);

    private record PerVerb(Counter requests, Counter errors, Timer duration) {}

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final JvmGcMetrics collections = new JvmGcMetrics();
    private final List<Consumer<Gauges>> gaugeSources = new CopyOnWriteArrayList<>();
    private final Map<String, PerVerb> verbs = new HashMap<>();
    private final Map<Reason, Counter> refusals = new EnumMap<>(Reason.class);
    private final Map<WaitCause, Timer> waits = new EnumMap<>(WaitCause.class);
    private final Map<Repair, Counter> repairs = new EnumMap<>(Repair.class);

    public Metrics() {
        // Their names break Prometheus' rules, so promtool would fail the whole page.
        registry.config()
                .meterFilter(MeterFilter.deny(
                        id -> Set.of("process.cpu.time", "system.cpu.count").contains(id.getName())));
        List.of(
                        new JvmMemoryMetrics(),
                        collections,
                        new JvmThreadMetrics(),
                        new JvmInfoMetrics(),
                        new ProcessorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        for (String verb : VERBS) {
            verbs.put(
                    verb,
                    new PerVerb(
                            counter("berth.requests", "Calls of each verb.", "verb", verb),
                            counter(
                                    "berth.request.errors",
                                    "Calls answered with an error, refused binds included.",
                                    "verb",
                                    verb),
                            timer("berth.request.duration", "Time to answer a verb.", "verb", verb)));
        }
        for (Reason reason : Reason.values()) {
            refusals.put(
                    reason,
                    counter("berth.refusals", "Nodes refused to a pod by filter or bind.", "reason", reason.label()));
        }
        for (WaitCause cause : WaitCause.values()) {
            waits.put(cause, timer("berth.bind.wait", "Time that binds spent waiting.", "cause", label(cause)));
        }
        for (Repair repair : Repair.values()) {
            repairs.put(
                    repair,
                    counter(
                            "berth.repairs",
                            "Background writes that cleared a leftover or woke a pod.",
                            "kind",
                            label(repair)));
        }
        List.of(WatchSource.PODS, WatchSource.NODES).forEach(this::differences);
        for (RoomPlan.PlanCause cause : RoomPlan.PlanCause.values()) {
            evictions(cause);
            abandonedPlans(cause);
        }
    }

    /** For parts that keep meters of their own. */
    public MeterRegistry registry() {
        return registry;
    }

    /** Adds gauges that are worked out at each scrape, since a meter for each device would not fit the heap. */
    public void add(Consumer<Gauges> source) {
        gaugeSources.add(source);
    }

    /** One at a time, which bounds the memory that scrapes of a large cluster take. */
    public synchronized void scrape(OutputStream out) throws IOException {
        Gauges gauges = new Gauges();
        gaugeSources.forEach(source -> source.accept(gauges));
        Writer text = new BufferedWriter(new OutputStreamWriter(out, UTF_8), 1 << 16);
        text.write(registry.scrape(CONTENT_TYPE));
        gauges.writeTo(text);
        text.flush();
    }

    @Override
    public void answered(String verb, long nanos, boolean error) {
        PerVerb meters = requireNonNull(verbs.get(verb));
        meters.requests().increment();
        meters.errors().increment(error ? 1 : 0);
        meters.duration().record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void refused(Reason reason, int nodes) {
        requireNonNull(refusals.get(reason)).increment(nodes);
    }

    @Override
    public void waited(WaitCause cause, long nanos) {
        requireNonNull(waits.get(cause)).record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void repaired(Repair repair) {
        requireNonNull(repairs.get(repair)).increment();
    }

    @Override
    public void evicted(RoomPlan.PlanCause cause) {
        evictions(cause).increment();
    }

    @Override
    public void abandoned(RoomPlan.PlanCause cause) {
        abandonedPlans(cause).increment();
    }

    @Override
    public void audited(WatchSource source, int differences) {
        counter("berth.audits", "Comparisons of the view with a fresh list.", "source", source.label())
                .increment();
        differences(source).increment(differences);
    }

    @Override
    public void close() {
        collections.close();
        registry.close();
    }

    private Counter evictions(RoomPlan.PlanCause cause) {
        return counter("berth.evictions", "Pods evicted to make room.", "cause", cause.label());
    }

    private Counter abandonedPlans(RoomPlan.PlanCause cause) {
        return counter(
                "berth.abandoned.plans",
                "Plans for making room that could not be carried out.",
                "cause",
                cause.label());
    }

    private Counter differences(WatchSource source) {
        return counter(
                "berth.view.differences",
                "Objects in which the view differed from a fresh list.",
                "source",
                source.label());
    }

    private Counter counter(String name, String help, String label, String value) {
        return Counter.builder(name).description(help).tag(label, value).register(registry);
    }

    private Timer timer(String name, String help, String label, String value) {
        return Timer.builder(name)
                .description(help)
                .tag(label, value)
                .serviceLevelObjectives(BUCKETS)
                .register(registry);
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
