package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;

/** Names the scheduler that a vendor's plugin comes with, so that {@code doctor} can tell if it still runs. */
public interface OtherSchedulerHook extends Hook {
    /** @param mark occurs in the component label or an image of its pods */
    record OtherScheduler(String name, String mark) {}

    OtherScheduler otherScheduler();
}
