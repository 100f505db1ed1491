package io.gpuberth.kube.file;

import java.util.List;
import java.util.Set;

/**
 * What a file of manifests would add to a cluster, in the file's order.
 *
 * @param volumeClaims each as NAMESPACE/NAME
 */
public record Workloads(List<PodTemplate> templates, Set<String> volumeClaims, List<SkippedDocument> skipped) {}
