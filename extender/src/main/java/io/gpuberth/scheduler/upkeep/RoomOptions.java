package io.gpuberth.scheduler.upkeep;

import java.time.Duration;

/** The settings for making room. */
public record RoomOptions(
        boolean preemption,
        boolean automaticDefrag,
        Duration defragAfter,
        Duration defragCoolDown,
        int defragMaxMoves) {}
