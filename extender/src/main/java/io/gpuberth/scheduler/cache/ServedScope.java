package io.gpuberth.scheduler.cache;

import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.scheduler.bind.stored.Intent;
import java.util.Set;

/**
 * The part of a cluster that Berth serves. Another GPU scheduler may serve the rest.
 *
 * @param schedulers the names of the schedulers that call Berth
 */
public record ServedScope(LabelSelector nodes, Set<String> schedulers) {
    public static final ServedScope WHOLE_CLUSTER = new ServedScope(LabelSelector.EVERYTHING, Set.of());

    boolean includesWaiting(PodFacts pod) {
        String scheduler = pod.spec().schedulerName();
        return nodes.selectsEverything()
                || schedulers.contains(scheduler.isEmpty() ? PodSpec.DEFAULT_SCHEDULER : scheduler)
                || RefusalMessages.areQuotedOn(pod)
                || Intent.of(pod).isPresent();
    }
}
