package io.gpuberth.testkit;

import static io.gpuberth.testkit.Manifests.annotation;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Alibaba's gpushare-device-plugin: serves the oldest unassigned pod whose total equals the count. */
final class GpusharePluginModel implements PluginModel {
    @Override
    public List<GivenDevice> allocate(PluginApi api, JsonNode node, long count) throws NoDevice {
        long cards = Manifests.capacity(node, Keys.GPU_COUNT);
        Optional<JsonNode> match = api.pendingPods(Manifests.name(node)).stream()
                .filter(pod -> annotation(pod, Keys.SHARE_ASSIGNED).equals("false"))
                .filter(pod -> annotation(pod, Keys.SHARE_TIME).matches("\\d+") && total(pod) == count)
                .min(Comparator.comparingLong(pod -> Long.parseLong(annotation(pod, Keys.SHARE_TIME))));
        String card = match.map(pod -> annotation(pod, Keys.SHARE_CARD)).orElse(cards == 1 ? "0" : "");
        if (!card.matches("\\d{1,9}") || Long.parseLong(card) >= cards) {
            throw new NoDevice("no-gpu-has-" + count + "GiB-to-run");
        }
        match.ifPresent(pod ->
                api.annotatePod(Manifests.namespace(pod), Manifests.name(pod), Map.of(Keys.SHARE_ASSIGNED, "true")));
        long size = Manifests.capacity(node, Keys.GPU_MEM) / cards;
        return List.of(new GivenDevice(card, new GivenDevice.Amount(0, count, 0), new GivenDevice.Amount(0, size, 0)));
    }

    /** The real one takes 0.4 s for a pod. */
    @Override
    public Duration pace() {
        return Duration.ofMillis(133);
    }

    @Override
    public List<String> promised(JsonNode pod, int container) {
        return List.of(annotation(pod, Keys.SHARE_CARD));
    }

    private static long total(JsonNode pod) {
        return pod.at("/spec/containers")
                .valueStream()
                .mapToLong(container -> Manifests.limit(container, Keys.GPU_MEM))
                .sum();
    }
}
