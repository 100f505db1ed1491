package io.gpuberth.kube.file;

import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * What a file of manifests would add to a cluster, in the file's order.
 *
 * @param volumeClaims each as NAMESPACE/NAME
 * @param written every object of the file, before it was turned into pods
 */
public record Workloads(
        List<PodTemplate> templates,
        Set<String> volumeClaims,
        List<JsonNode> quotas,
        List<SkippedDocument> skipped,
        List<JsonNode> written) {}
