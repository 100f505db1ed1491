package io.gpuberth.model;

/** The answer to "does this pod fit this node?": the devices that it would get, or why it does not fit. */
public sealed interface Outcome permits Allocation, Refusal {}
