package io.gpuberth.scheduler.upkeep;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.UnknownResource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells of faults that no verb's answer can carry, by a Warning Event and one line in the log. */
public final class WarningReporter implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(WarningReporter.class);
    /** As long as the API server keeps an Event. */
    private static final Duration REPEAT_AFTER = Duration.ofHours(1);
    /** A plugin's list and the node's capacity arrive apart, so a fault gets this long to pass. */
    private static final Duration SETTLE = Duration.ofSeconds(1);

    private static final Set<Reason> TOO_LARGE = Set.of(
            Reason.LARGER_THAN_DEVICE, Reason.TOO_FEW_DEVICES, Reason.NOT_ENOUGH_MEMORY, Reason.NOT_ENOUGH_CORES);

    private final Cluster cluster;
    private final ClusterCache cache;
    private final WorkQueue workQueue;
    private final Cache<Event, Boolean> told;

    public WarningReporter(Cluster cluster, EventLoop loop, ClusterCache cache, WorkQueue workQueue) {
        this.cluster = cluster;
        this.cache = cache;
        this.workQueue = workQueue;
        this.told = Caffeine.newBuilder()
                .maximumSize(20_000)
                .expireAfterWrite(REPEAT_AFTER)
                .ticker(loop::nanos)
                .executor(Runnable::run)
                .build();
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (after != null && !after.facts().bound() && cache.serves(after.facts())) {
            pending(after)
                    .ifPresent(message -> tell(
                            Event.warning(after.facts().ref(), after.uid(), "InvalidDeviceRequest", message),
                            Duration.ZERO,
                            () -> true));
        }
    }

    @Override
    public void nodeChanged(NodeView node) {
        String name = node.name();
        for (Event warning : warnings(node)) {
            tell(
                    warning,
                    SETTLE,
                    () -> Optional.ofNullable(cache.view(name))
                            .filter(now -> warnings(now).contains(warning))
                            .isPresent());
        }
    }

    /** The faults of pods that the scheduler may turn away before any extender sees them. */
    private Optional<String> pending(PodInfo pod) {
        if (!pod.fault().isEmpty()) {
            return Optional.of(pod.fault());
        }
        Optional<String> misspelt = UnknownResource.namedBy(pod, cache)
                .filter(resource -> resource.hint().isPresent())
                .map(UnknownResource::messageWithHint)
                .findFirst();
        if (misspelt.isPresent()) {
            return misspelt;
        }
        return pod.facts().unschedulable().isEmpty() || RefusalMessages.areQuotedOn(pod.facts())
                ? Optional.empty()
                : tooLargeEverywhere(pod);
    }

    private Optional<String> tooLargeEverywhere(PodInfo pod) {
        Set<String> causes = new TreeSet<>();
        for (NodeView node : cache.nodes()) {
            if (!node.draResources().isEmpty()) {
                return Optional.empty();
            }
            Refusal refusal = Fit.check(node.idle(), pod.demand());
            if (refusal != null && TOO_LARGE.contains(refusal.reason())) {
                causes.add(RefusalMessages.cause(refusal));
            } else if (refusal == null || refusal.reason() != Reason.NO_DEVICES) {
                return Optional.empty();
            }
        }
        return causes.isEmpty()
                ? Optional.empty()
                : Optional.of("no node could hold this pod even if it were empty: " + String.join("; or ", causes));
    }

    private static List<Event> warnings(NodeView node) {
        List<Event> warnings = new ArrayList<>();
        ObjectRef ref = node.facts().ref();
        node.faults()
                .forEach(
                        fault -> warnings.add(Event.warning(ref, node.facts().uid(), "InvalidDeviceInventory", fault)));
        for (String resource : node.handOffs().retryAt().keySet()) {
            warnings.add(Event.warning(
                    ref,
                    node.facts().uid(),
                    "DeviceAdmissionFailed",
                    RefusalMessages.of(Refusal.never(Reason.ADMISSION_FAILED, resource))));
        }
        for (BoundPod boundPod : node.boundPods()) {
            if (!boundPod.fault().isEmpty()) {
                warnings.add(Event.warning(
                        boundPod.pod().facts().ref(),
                        boundPod.pod().uid(),
                        "UnknownDevice",
                        boundPod.fault() + ". Until this pod ends, it is " + boundPod.counted() + " on node "
                                + node.name() + "."));
            }
        }
        for (Pool pool : node.bound().pools()) {
            for (int i = 0; i < pool.devices().size(); i++) {
                if (pool.overfilled(i)) {
                    warnings.add(Event.warning(
                            ref,
                            node.facts().uid(),
                            "DeviceOverfilled",
                            "the pods on " + pool.resource() + " device "
                                    + pool.devices().get(i).id() + " hold more than it has"));
                }
            }
        }
        return warnings;
    }

    private void tell(Event warning, Duration delay, BooleanSupplier stillTrue) {
        if (told.getIfPresent(warning) != null) {
            return;
        }
        workQueue.add(warning, delay, () -> {
            if (told.getIfPresent(warning) != null || !stillTrue.getAsBoolean()) {
                return Optional.empty();
            }
            return Optional.of(cluster.record(warning).handle((created, failure) -> {
                if (failure != null && ApiException.of(failure).isRetryable()) {
                    throw ApiException.of(failure);
                }
                told.put(warning, true);
                LOG.atWarn()
                        .addKeyValue("object", warning.object())
                        .addKeyValue("reason", warning.reason())
                        .log(warning.message());
                if (failure != null && !ApiException.of(failure).isConflict()) {
                    LOG.warn(
                            "Cannot record an Event: {}",
                            ApiException.of(failure).getMessage());
                }
                return true;
            }));
        });
    }
}
