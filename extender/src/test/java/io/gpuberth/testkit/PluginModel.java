package io.gpuberth.testkit;

import java.time.Duration;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A device plugin. Like the real ones, it is told a count and no pod, and must work out whom it serves. */
interface PluginModel {
    /** The Allocate call for one container. */
    List<GivenDevice> allocate(PluginApi api, JsonNode node, long count) throws NoDevice;

    /** The devices that a freshly bound pod's annotations name for the container at this position. */
    List<String> promised(JsonNode pod, int container);

    /** The wait before each API call that makes this model as slow in a burst as the real plugin. */
    Duration pace();

    /** The container fails admission, or starts with no device. */
    class NoDevice extends Exception {
        private static final long serialVersionUID = 1;

        NoDevice(String message) {
            super(message);
        }
    }

    /** The plugin's process dies, so every Allocate fails until it is started again. */
    final class Crash extends NoDevice {
        private static final long serialVersionUID = 1;

        Crash(String message) {
            super(message);
        }
    }
}
