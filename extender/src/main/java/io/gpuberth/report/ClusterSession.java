package io.gpuberth.report;

import io.gpuberth.device.Vendors;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * An open cluster, with the settings that its Berth runs with.
 *
 * @param warnings is told of whatever makes an answer less than complete
 */
public record ClusterSession(
        ClusterReader reader,
        Installation installation,
        Settings settings,
        Vendors vendors,
        Policies policies,
        Consumer<String> warnings)
        implements AutoCloseable {

    /** The cache keeps only facts, so {@code eachPod} is the one chance to see pods whole. */
    public ClusterSnapshot snapshot(Consumer<JsonNode> eachPod) {
        return snapshot(eachPod, List.of());
    }

    /** As if these quotas had been applied. */
    public ClusterSnapshot snapshot(Consumer<JsonNode> eachPod, List<JsonNode> newQuotas) {
        ClusterSnapshot snapshot = ClusterSnapshot.take(reader, vendors, policies, scope(), eachPod, newQuotas);
        if (!snapshot.refused().isEmpty()) {
            String rights = snapshot.refused().stream()
                    .map(source -> ClusterReader.Right.of("list", source).toString())
                    .collect(Collectors.joining(", "));
            warnings.accept(
                    "your credentials lack the right to " + rights + ", so the answer takes no account of those.");
        }
        if (!installation.unreadable().isEmpty()
                && settings.find(Catalog.CONFIG).isEmpty()) {
            warnings.accept("Berth's own settings are unknown (" + installation.unreadable()
                    + "). If they declare vendors, give --config FILE.");
        }
        return snapshot;
    }

    private ServedScope scope() {
        Set<String> schedulers = installation.schedulerNames();
        return new ServedScope(
                settings.find(Catalog.NODE_SELECTOR).orElse(LabelSelector.EVERYTHING),
                schedulers.isEmpty() ? Set.copyOf(settings.get(Catalog.WEBHOOK_SCHEDULERS)) : schedulers);
    }

    @Override
    public void close() {
        reader.close();
    }
}
