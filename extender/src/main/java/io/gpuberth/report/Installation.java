package io.gpuberth.report;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import io.gpuberth.settings.Settings;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the ConfigMaps with Berth's label say of how it is installed.
 *
 * @param settings those of its settings that change what a cluster looks like; empty when none were found
 * @param unreadable why they could not be read, or empty
 * @param settingFaults what would keep a replica from starting with the settings file, one sentence each
 */
public record Installation(
        List<SchedulerConfig> schedulers,
        JsonNode settings,
        String settingsOrigin,
        String unreadable,
        List<String> settingFaults) {
    public static final String LABEL = "app.kubernetes.io/name";
    public static final String NAME = "berth";

    private static final String SETTINGS_KEY = "settings.yaml";
    private static final String USUAL_NAMESPACE = "kube-system";

    public static Installation find(ClusterReader reader) {
        String unreadable = "";
        for (String namespace : new LinkedHashSet<>(List.of("", USUAL_NAMESPACE, reader.namespace()))) {
            try {
                List<JsonNode> found = reader.configMaps(namespace, LABEL, NAME);
                if (!found.isEmpty() || namespace.isEmpty()) {
                    return of(found);
                }
            } catch (ApiException e) {
                if (e.status() != 403) {
                    throw e;
                }
                unreadable = unreadable.isEmpty() ? e.getMessage() : unreadable;
            }
        }
        return new Installation(List.of(), Json.object(), "", unreadable, List.of());
    }

    /** For a fault that shows only once the settings are used, as in a vendor's declaration. */
    public Installation withFault(String fault) {
        return settingFaults.isEmpty()
                ? new Installation(schedulers, settings, settingsOrigin, unreadable, List.of(fault))
                : this;
    }

    public Set<String> schedulerNames() {
        return schedulers.stream()
                .filter(each -> each.berthExtender() != null)
                .flatMap(each -> each.names().stream())
                .collect(Collectors.toSet());
    }

    private static Installation of(List<JsonNode> configMaps) {
        List<SchedulerConfig> schedulers = configMaps.stream()
                .flatMap(configMap -> SchedulerConfig.in(configMap, true))
                .toList();
        JsonNode holder = configMaps.stream()
                .filter(each -> each.path("data").has(SETTINGS_KEY))
                .min(Comparator.comparing(
                        each -> !ObjectRef.of("ConfigMap", each).namespace().equals(USUAL_NAMESPACE)))
                .orElse(null);
        if (holder == null) {
            return new Installation(schedulers, Json.object(), "", "", List.of());
        }
        String origin = "ConfigMap " + ObjectRef.of("ConfigMap", holder).key();
        try {
            ObjectNode settings = Json.object();
            for (JsonNode document :
                    YamlFile.parse(Json.text(holder.path("data").path(SETTINGS_KEY)))) {
                document.properties().forEach(entry -> settings.set(entry.getKey(), entry.getValue()));
            }
            List<String> faults = Settings.faults(settings);
            // Nothing that comes from the cluster may choose a file or credentials on this machine.
            Stream<String> harmless = Stream.of(
                            Catalog.NODE_POLICY,
                            Catalog.DEVICE_POLICY,
                            Catalog.NODE_SELECTOR,
                            Catalog.DISABLED_VENDORS,
                            Catalog.ADVERTISE_SHARES,
                            Catalog.BLOCK_SCALE_DOWN,
                            Catalog.SCALE_UP_NAMESPACE,
                            Catalog.PREEMPTION,
                            Catalog.AUTOMATIC_DEFRAG,
                            Catalog.SCHEDULER_TIMEOUT,
                            Catalog.AMD_PROFILES,
                            Catalog.REPARTITION_ON_DEMAND)
                    .map(Setting::name);
            settings.retain(Stream.concat(harmless, Catalog.SECTIONS.stream()).toList());
            return new Installation(schedulers, settings, origin, "", faults);
        } catch (BadInput e) {
            return new Installation(
                    schedulers, Json.object(), origin, e.in(origin).getMessage(), List.of(e.getMessage()));
        }
    }
}
