package io.gpuberth.device.amd;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.SelectorRequirement;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Finds a node's ConfigMap: through its DeviceConfig, else the setting, else the usual names. */
final class ProfileFinder {
    static final WatchSource DEVICE_CONFIGS = WatchSource.ifPresent("amd.com/v1alpha1", "DeviceConfig");

    private static final String CONFIG_MAP = "ConfigMap";
    private static final String DEFAULT_NAME = "default-dcm-config";
    private static final List<ObjectRef> USUAL = List.of(
            new ObjectRef(CONFIG_MAP, "kube-amd-gpu", "config-manager-config"),
            new ObjectRef(CONFIG_MAP, "kube-amd-gpu", DEFAULT_NAME));

    private final List<ObjectRef> fallbacks;
    /** By identity: a changed ConfigMap is a new tree. */
    private final Cache<JsonNode, Profiles> parsed =
            Caffeine.newBuilder().weakKeys().build();

    ProfileFinder(Optional<ObjectRef> configured) {
        fallbacks = configured.map(List::of).orElse(USUAL);
    }

    /** One watch for each namespace, narrowed to a name where there is only one. */
    List<WatchSource> sources(WatchedObjects watchedObjects) {
        Map<String, Set<String>> names = new TreeMap<>();
        Stream.concat(fallbacks.stream(), managers(watchedObjects).map(ProfileFinder::configMap))
                .filter(ref -> ObjectRef.isName(ref.namespace()))
                .forEach(ref -> names.computeIfAbsent(ref.namespace(), any -> new TreeSet<>())
                        .add(ref.name()));
        List<WatchSource> sources = new ArrayList<>(List.of(DEVICE_CONFIGS));
        names.forEach((namespace, in) -> sources.add(
                WatchSource.configMaps(namespace, in.size() == 1 ? in.iterator().next() : "", true)));
        return sources;
    }

    /** Where the node's profiles would be, in order. */
    List<ObjectRef> places(NodeFacts node, WatchedObjects watchedObjects) {
        return managers(watchedObjects)
                .filter(config -> SelectorRequirement.allHold(selector(config), node.labels()))
                .max(Comparator.comparingInt(config -> selector(config).size()))
                .map(config -> List.of(configMap(config)))
                .orElse(fallbacks);
    }

    /** Of two usual ConfigMaps, the one that has the node's profile. */
    Optional<Profiles> find(NodeFacts node, WatchedObjects watchedObjects) {
        List<Profiles> found = places(node, watchedObjects).stream()
                .flatMap(ref -> watchedObjects.get(ref.kind(), ref.namespace(), ref.name()).stream())
                .map(configMap -> parsed.get(configMap, ProfileFinder::read))
                .toList();
        return found.stream()
                .filter(profiles -> profiles.byName().containsKey(node.label(AmdKeys.PROFILE)))
                .findFirst()
                .or(() -> found.stream().findFirst());
    }

    private static Stream<JsonNode> managers(WatchedObjects watchedObjects) {
        return watchedObjects.all(DEVICE_CONFIGS.kind()).stream()
                .filter(config -> config.at("/spec/configManager/enable").asBoolean(false));
    }

    private static List<SelectorRequirement> selector(JsonNode config) {
        JsonNode own = config.at("/spec/configManager/selector");
        return SelectorRequirement.equalities(own.isEmpty() ? config.at("/spec/selector") : own);
    }

    private static ObjectRef configMap(JsonNode config) {
        String name = Json.text(config.at("/spec/configManager/config/name"));
        return new ObjectRef(
                CONFIG_MAP, Json.text(config.at("/metadata/namespace")), name.isEmpty() ? DEFAULT_NAME : name);
    }

    private static Profiles read(JsonNode configMap) {
        ObjectRef ref = ObjectRef.of(CONFIG_MAP, configMap);
        try {
            String text = Json.text(configMap.path("data").path(ConfigJson.KEY));
            if (text.isBlank()) {
                throw new BadInput("missing or empty");
            }
            return new Profiles(ref, ConfigJson.parse(text), "");
        } catch (BadInput e) {
            String fault =
                    e.in("ConfigMap " + ref.key() + ", key " + ConfigJson.KEY).getMessage();
            return new Profiles(ref, Collections.emptySortedMap(), fault);
        }
    }
}
