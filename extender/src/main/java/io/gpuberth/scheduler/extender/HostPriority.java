package io.gpuberth.scheduler.extender;

/** One entry of prioritize's reply. */
record HostPriority(String host, int score) {}
