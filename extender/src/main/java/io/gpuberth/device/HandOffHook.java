package io.gpuberth.device;

/** For a plugin that can be told which devices to give. Every vendor with a steerable pool needs it. */
public interface HandOffHook extends Hook {
    HandOff handOff();
}
