package io.gpuberth.model;

import java.util.List;

/**
 * What one annotation says of a bound pod's devices, as far as it can be read. The pod's owner may have edited it.
 *
 * @param source names the annotation, for a person
 * @param entries unchecked; the container is empty where the annotation does not tell
 * @param defect what could not be read, or empty
 * @param divided a container's memory is divided among its entries, rather than taken of each
 */
public record RecordedDevices(String source, List<Grant> entries, String defect, boolean divided) {
    /** The memory or cores of an entry that sets no limit, or whose limit cannot be read. */
    public static final int ALL = Integer.MAX_VALUE;

    public static RecordedDevices inAnnotation(String key, List<Grant> entries, String defect) {
        return new RecordedDevices("annotation " + key, entries, defect, false);
    }
}
