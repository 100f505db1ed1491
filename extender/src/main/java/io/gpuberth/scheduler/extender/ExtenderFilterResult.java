package io.gpuberth.scheduler.extender;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Filter's reply. The nodes that fit are in the form that the request used.
 *
 * @param failedNodes messages by node name, for the nodes where an eviction could help
 */
record ExtenderFilterResult(
        @Nullable NodeList nodes,
        @Nullable List<String> nodeNames,
        Map<String, String> failedNodes,
        Map<String, String> failedAndUnresolvableNodes,
        String error) {}
