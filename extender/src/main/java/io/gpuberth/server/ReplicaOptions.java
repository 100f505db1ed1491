package io.gpuberth.server;

import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.scheduler.upkeep.RoomOptions;
import java.time.Duration;

/**
 * The settings that shape a replica's behaviour.
 *
 * @param scaleUpNamespace empty when no autoscaler is to be asked for nodes
 */
public record ReplicaOptions(
        Policies policies,
        Duration schedulerTimeout,
        Duration staleAfter,
        Duration auditInterval,
        ServedScope scope,
        boolean advertiseShares,
        boolean blockScaleDown,
        String scaleUpNamespace,
        RoomOptions room) {}
