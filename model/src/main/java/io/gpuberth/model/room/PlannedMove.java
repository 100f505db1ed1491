package io.gpuberth.model.room;

import io.gpuberth.model.Allocation;

/** One pod leaves its devices, and its replacement gets {@code devices} on the node {@code to}. */
public record PlannedMove(String pod, String from, String to, Allocation devices) {}
