package io.gpuberth.device.amd;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.amd.Profile;
import java.util.SortedMap;

/**
 * The profiles on offer to a node.
 *
 * @param fault why the ConfigMap cannot be read, or empty
 */
public record Profiles(ObjectRef configMap, SortedMap<String, Profile> byName, String fault) {}
