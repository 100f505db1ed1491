package io.gpuberth.testkit;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** A device plugin. Like the real ones, it is told a count and no pod, and must work out whom it serves. */
interface PluginModel {
    /** The Allocate call for one container. */
    List<Share> allocate(PluginApi api, JsonNode node, long count) throws NoDevice;

    /** The devices that a freshly bound pod's annotations name for the container at this position. */
    List<String> promised(JsonNode pod, int container);

    /** The container fails admission, or starts with no device. */
    final class NoDevice extends Exception {
        private static final long serialVersionUID = 1;

        NoDevice(String message) {
            super(message);
        }
    }
}
