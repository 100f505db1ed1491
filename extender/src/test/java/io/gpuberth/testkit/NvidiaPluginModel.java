package io.gpuberth.testkit;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** HAMi's NVIDIA plugin, from 2.9. */
final class NvidiaPluginModel implements PluginModel {
    @Override
    public List<GivenDevice> allocate(PluginApi api, JsonNode node, long count) throws NoDevice {
        var call = HamiAllocateCall.begin(api, node, Set.of("allocating", "success"));
        HamiDeviceLists lists = HamiDeviceLists.of(call.pod(), Keys.NVIDIA_TO_ALLOCATE);
        Map<String, JsonNode> cards = HamiAllocateCall.register(node, Keys.NVIDIA_REGISTER);
        if (lists.next().size() != count
                || !lists.next().stream()
                        .allMatch(entry ->
                                cards.containsKey(entry.id()) && entry.type().equals("NVIDIA"))) {
            finish(call, "failed");
            throw new NoDevice("asked for " + count + " of " + cards.keySet() + " and found " + lists.next());
        }
        call.annotate(Keys.NVIDIA_TO_ALLOCATE, lists.eraseNext());
        if (call.isDone(Keys.NVIDIA_TO_ALLOCATE)) {
            finish(call, "success");
        }
        return lists.next().stream()
                .map(entry -> share(entry, cards.get(entry.id())))
                .toList();
    }

    /** The real one takes 1.85 s for a pod. */
    @Override
    public Duration pace() {
        return Duration.ofMillis(265);
    }

    @Override
    public List<String> promised(JsonNode pod, int container) {
        return HamiDeviceLists.of(pod, Keys.NVIDIA_ALLOCATED).ids(container);
    }

    private static void finish(HamiAllocateCall call, String phase) {
        call.annotate(Keys.BIND_PHASE, phase);
        call.unlock();
    }

    private static GivenDevice share(HamiDeviceLists.ListedDevice entry, JsonNode card) {
        var capacity = new GivenDevice.Amount(
                card.path("count").asLong(0),
                card.path("devmem").asLong(0),
                card.path("devcore").asLong(0));
        long memory = entry.memory() == 0 ? capacity.memory() : entry.memory();
        return new GivenDevice(entry.id(), new GivenDevice.Amount(1, memory, entry.cores()), capacity);
    }
}
