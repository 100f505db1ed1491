package io.gpuberth.report;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.WaitingFacts;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** What a pod shows of its scheduler: whether that has seen it, and whether it called Berth. */
public final class SchedulerSigns {
    /** A scheduler marks a pod that it cannot place well within this time. */
    private static final Duration SCHEDULER_PATIENCE = Duration.ofSeconds(30);

    private SchedulerSigns() {}

    public static String schedulerName(PodFacts pod) {
        return pod.spec().schedulerName().isEmpty()
                ? PodSpec.DEFAULT_SCHEDULER
                : pod.spec().schedulerName();
    }

    /** Whether the pod shows that its scheduler has called Berth. */
    public static boolean wentThroughBerth(PodFacts pod) {
        return pod.bound()
                ? AllocationRecord.isOn(pod)
                : RefusalMessages.areQuotedOn(pod) || Intent.of(pod).isPresent();
    }

    /** The names of the schedulers that have left a trace of calling Berth. */
    public static Set<String> schedulersCallingBerth(ClusterCache cache) {
        return cache.pods().stream()
                .map(PodInfo::facts)
                .filter(SchedulerSigns::wentThroughBerth)
                .map(SchedulerSigns::schedulerName)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Whether the pod has waited for some time with no word from any scheduler. */
    public static boolean isIgnored(WaitingFacts pod, Instant now) {
        return pod.unseenSince() > 0
                && pod.gates().isEmpty()
                && Instant.ofEpochSecond(pod.unseenSince())
                        .plus(SCHEDULER_PATIENCE)
                        .isBefore(now);
    }

    /** The pod's condition of this type, or a missing node. */
    public static JsonNode condition(JsonNode pod, String type) {
        return pod.at("/status/conditions")
                .valueStream()
                .filter(each -> Json.text(each.path("type")).equals(type))
                .findFirst()
                .orElseGet(Json.MAPPER::missingNode);
    }
}
