package io.gpuberth.testkit;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** One instance of biren-device-plugin, for one resource. It never sets the bind phase to success, and it crashes when it finds no pod to serve. */
record BirenPluginModel(String resource) implements PluginModel {
    static final List<String> RESOURCES = List.of(Keys.BIREN, Keys.BIREN_HALF, Keys.BIREN_QUARTER);

    private static final GivenDevice.Amount ALL = new GivenDevice.Amount(1, 0, 0);

    @Override
    public List<GivenDevice> allocate(PluginApi api, JsonNode node, long count) throws NoDevice {
        HamiAllocateCall call;
        try {
            call = HamiAllocateCall.begin(api, node, Set.of("allocating"));
        } catch (NoDevice noPod) {
            throw new Crash(noPod.getMessage());
        }
        try {
            HamiDeviceLists lists =
                    HamiDeviceLists.of(call.pod(), Keys.BIREN_ALLOCATED).withoutEmpty();
            if (lists.next().size() != count) {
                call.annotate(Keys.BIND_PHASE, "failed");
                throw new NoDevice("device number not matched");
            }
            if (!devices(node).containsAll(lists.ids(0))) {
                throw new NoDevice("unknown device for " + resource + " among " + lists.ids(0));
            }
            call.annotate(Keys.BIREN_ALLOCATED, lists.eraseNext());
            return lists.ids(0).stream()
                    .map(id -> new GivenDevice(id, ALL, ALL))
                    .toList();
        } finally {
            if (call.isDone(Keys.BIREN_ALLOCATED)) {
                call.unlock();
            }
        }
    }

    /** The real one takes 1.35 s for a pod of one container, and 12.7 s for one of 16. */
    @Override
    public Duration pace() {
        return Duration.ofMillis(205);
    }

    @Override
    public List<String> promised(JsonNode pod, int container) {
        return HamiDeviceLists.of(pod, Keys.BIREN_ALLOCATED).ids(container);
    }

    /** A mixed node's register lists one resource only, so there the ids follow {@link NodeFixture#mixedBiren}. */
    private Set<String> devices(JsonNode node) {
        long own = Manifests.capacity(node, resource);
        if (own == total(node, RESOURCES)) {
            return HamiAllocateCall.register(node, Keys.BIREN_REGISTER).keySet();
        }
        long first = total(node, RESOURCES.subList(0, RESOURCES.indexOf(resource)));
        return IntStream.range(0, (int) own)
                .mapToObj(i -> "card_" + (first + i))
                .collect(Collectors.toSet());
    }

    private static long total(JsonNode node, List<String> resources) {
        return resources.stream()
                .mapToLong(each -> Manifests.capacity(node, each))
                .sum();
    }
}
