package io.gpuberth.report.doctor;

import io.gpuberth.device.Hook;

/** Names the scheduler that a vendor's plugin comes with, so that {@code doctor} can tell if it still runs. */
public interface OtherSchedulerHook extends Hook {
    /**
     * @param mark occurs in the component label or an image of its pods
     * @param selectorFlag confines it to the nodes that have all of some {@code key=value} labels; empty if it has none
     */
    record OtherScheduler(String name, String mark, String selectorFlag) {
        public OtherScheduler(String name, String mark) {
            this(name, mark, "");
        }
    }

    OtherScheduler otherScheduler();
}
