package io.gpuberth.model.amd;

/**
 * The mode and size of the AMD devices that a node advertises under one resource name.
 *
 * @param mode such as {@code cpx_nps4}; only {@code cpx}, or empty, when no more is known
 * @param memoryMib 0 when unknown
 */
public record Partition(String mode, long memoryMib) {}
