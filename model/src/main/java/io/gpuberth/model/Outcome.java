package io.gpuberth.model;

/** The answer to "does this pod fit this node?". */
public sealed interface Outcome permits Allocation, Refusal {}
