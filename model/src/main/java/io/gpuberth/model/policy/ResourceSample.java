package io.gpuberth.model.policy;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Host;
import io.gpuberth.model.Selector;
import java.util.Map;

/**
 * One resource's pods and devices, in round numbers. Equal samples give equal policies.
 *
 * @param shapes how many containers ask for each shape
 * @param kinds how many devices there are of each kind
 * @param hostPerDevice the CPU and memory that pods request for each device's worth that they ask for
 */
record ResourceSample(Map<RequestShape, Long> shapes, Map<Kind, Long> kinds, Host hostPerDevice) {
    /** What one container asks for, less what names it or its devices. */
    record RequestShape(Ask ask, Selector selector) {}
}
