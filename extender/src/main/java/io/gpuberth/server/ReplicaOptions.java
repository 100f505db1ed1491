package io.gpuberth.server;

import io.gpuberth.model.policy.Policies;
import java.time.Duration;

/** The settings that shape a replica's behaviour. */
public record ReplicaOptions(
        Policies policies, Duration schedulerTimeout, Duration staleAfter, Duration auditInterval) {}
