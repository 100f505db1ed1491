package io.gpuberth.model;

/** One container's share of one device. */
public record Grant(String resource, String container, Lifetime lifetime, String device, long memory, int cores) {
    public static Grant of(String resource, Ask ask, Device device) {
        return new Grant(resource, ask.container(), ask.lifetime(), device.id(), ask.memoryOn(device), ask.cores());
    }

    public Load load() {
        return new Load(1, memory, cores);
    }
}
