package io.gpuberth.model.amd;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A pod of AMD's Device Config Manager (DCM).
 *
 * @param image that of DCM's container, or empty
 * @param working it runs, and is neither unready nor being deleted
 * @param stays a repartition does not evict it
 */
public record DcmPod(String key, String image, boolean working, boolean stays) {
    private static final Pattern RELEASE_TAG =
            Pattern.compile(":v?([1-9]\\d{0,2})\\.(\\d{1,3})(?:[-._][^:/@]*)?(?:@.*)?$");

    /** Such as 1.3. */
    record Release(int major, int minor) {
        boolean isBefore(Release other) {
            return major == other.major ? minor < other.minor : major < other.major;
        }

        @Override
        public String toString() {
            return major + "." + minor;
        }
    }

    /** Empty for {@code latest}, a digest alone, or a development build. */
    Optional<Release> release() {
        Matcher tag = RELEASE_TAG.matcher(image);
        return tag.find()
                ? Optional.of(new Release(Integer.parseInt(tag.group(1)), Integer.parseInt(tag.group(2))))
                : Optional.empty();
    }
}
