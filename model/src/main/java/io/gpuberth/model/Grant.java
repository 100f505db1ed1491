package io.gpuberth.model;

/**
 * What one container gets of one device, such as 3000 MiB and 30% of the cores of the card {@code GPU-a}. An
 * {@link Ask} for two devices is met by two grants.
 */
public record Grant(String resource, String container, Lifetime lifetime, String device, long memory, int cores) {
    public static Grant of(String resource, Ask ask, Device device) {
        return new Grant(
                resource, ask.container(), ask.lifetime(), device.id(), ask.memoryOn(device), ask.coresOn(device));
    }

    public Load load() {
        return new Load(1, memory, cores);
    }
}
