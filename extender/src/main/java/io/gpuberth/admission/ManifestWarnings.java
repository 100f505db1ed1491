package io.gpuberth.admission;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.OwnKey;
import io.gpuberth.device.OwnKey.KeyPlace;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds what a manifest of any kind asks for that will have no effect. Safe on any thread. */
public final class ManifestWarnings {
    private static final int MAX_WARNINGS = 20;
    private static final int MAX_KEY_CHARS = 100;
    private static final String LIMITS = "limits.";

    /** The two maps of an object's metadata. */
    private enum KeyMap {
        ANNOTATIONS("annotation", KeyPlace.POD_ANNOTATION, KeyPlace.NODE_ANNOTATION),
        LABELS("label", KeyPlace.POD_LABEL, KeyPlace.NODE_LABEL);

        final String word;
        final KeyPlace onPod;
        final KeyPlace onNode;

        KeyMap(String word, KeyPlace onPod, KeyPlace onNode) {
            this.word = word;
            this.onPod = onPod;
            this.onNode = onNode;
        }

        Collection<String> keys(JsonNode metadata) {
            return metadata.path(word + "s").propertyNames();
        }
    }

    private final KnownKeys known;
    private final List<WarningHook> hooks;
    private final List<ManagedResource> resources;

    public ManifestWarnings(Vendors vendors) {
        this.known = new KnownKeys(vendors);
        this.hooks = vendors.hooks(WarningHook.class);
        this.resources = vendors.resources();
    }

    /** Each is one line, which does not name the object. An object without a kind is taken for a pod if it looks like one. */
    public List<String> of(JsonNode manifest) {
        Set<String> found = new LinkedHashSet<>();
        switch (Json.text(manifest.path("kind"))) {
            case "ResourceQuota" ->
                manifest.at("/spec/hard")
                        .propertyNames()
                        .forEach(key -> unenforced(key).ifPresent(found::add));
            case "Node" -> checkPlaces(manifest.path("metadata"), map -> map.onNode, found);
            default -> checkTemplates(manifest, found);
        }
        checkFields(manifest, manifest, found);
        return found.stream().limit(MAX_WARNINGS).toList();
    }

    /** The same as sentences that name the object. */
    public List<String> naming(JsonNode manifest) {
        String kind = Json.text(manifest.path("kind"));
        ObjectRef ref = ObjectRef.of(kind.isEmpty() ? "Pod" : kind, manifest);
        return of(manifest).stream()
                .map(warning -> ref + ": " + warning + (warning.endsWith("?") ? "" : "."))
                .toList();
    }

    /** Returns the pods and pod templates in the object. */
    private List<JsonNode> checkTemplates(JsonNode object, Set<String> found) {
        if (object.at("/spec/containers").isArray()) {
            checkPlaces(object.path("metadata"), map -> map.onPod, found);
            return List.of(object);
        }
        List<JsonNode> templates = new ArrayList<>();
        object.forEach(child -> templates.addAll(checkTemplates(child, found)));
        // A kind without templates, such as KServe's, may pass its own annotations on.
        if (!templates.isEmpty()) {
            checkReach(object.path("metadata"), templates, found);
        }
        return templates;
    }

    private void checkReach(JsonNode metadata, List<JsonNode> templates, Set<String> found) {
        for (KeyMap map : KeyMap.values()) {
            for (String key : map.keys(metadata)) {
                if (known.isReadAs(map.onPod, key)
                        && templates.stream()
                                .noneMatch(template ->
                                        map.keys(template.path("metadata")).contains(key))) {
                    found.add(title(map, key) + " reaches no pod; move it to the metadata of the pod template");
                }
            }
        }
    }

    private void checkPlaces(JsonNode metadata, Function<KeyMap, KeyPlace> place, Set<String> found) {
        for (KeyMap map : KeyMap.values()) {
            for (String key : map.keys(metadata)) {
                Set<KeyPlace> places = known.places(key);
                if (!places.isEmpty() && !places.contains(place.apply(map))) {
                    found.add(title(map, key) + " has no effect here; Berth reads it as "
                            + places.stream().map(KeyPlace::words).collect(Collectors.joining(" or ")));
                }
            }
        }
    }

    /** Custom kinds keep annotations and containers anywhere. */
    private void checkFields(JsonNode manifest, JsonNode field, Set<String> found) {
        if (field instanceof ObjectNode object && manifest instanceof ObjectNode whole) {
            for (KeyMap map : KeyMap.values()) {
                map.keys(object).forEach(key -> misspelt(map, key).ifPresent(found::add));
            }
            if (object.has("env")) {
                hooks.forEach(hook -> hook.warning(new ReviewedContainer(whole, object, false))
                        .ifPresent(found::add));
            }
        }
        field.forEach(child -> checkFields(manifest, child, found));
    }

    private Optional<String> misspelt(KeyMap map, String key) {
        if (!known.places(key).isEmpty()) {
            return Optional.empty();
        }
        Optional<String> hint =
                known.meantBy(Text.cut(key, MAX_KEY_CHARS)).map(meant -> "; did you mean " + meant + "?");
        return hint.or(() ->
                        key.startsWith(OwnKey.DOMAIN) ? Optional.of("; see docs/annotations.md") : Optional.empty())
                .map(end -> title(map, key) + " is unknown, so it has no effect" + end);
    }

    /** Kubernetes counts an extended resource only under {@code requests.}, and Berth only memory and cores. */
    private Optional<String> unenforced(String key) {
        String name = key.startsWith(LIMITS) ? key.substring(LIMITS.length()) : key;
        List<String> names = resources.stream().map(ManagedResource::name).toList();
        if (!names.contains(name) && !(key.startsWith(LIMITS) && name.contains("/"))) {
            return Optional.empty();
        }
        String meant = Text.nearest(Text.cut(name, MAX_KEY_CHARS), names).orElse(name);
        boolean isShare = resources.stream()
                .anyMatch(resource -> resource.name().equals(meant)
                        && (resource.role() == ManagedResource.Role.MEMORY
                                || resource.role() == ManagedResource.Role.CORES));
        String enforced = (isShare ? LIMITS : "requests.") + meant;
        return enforced.equals(key)
                ? Optional.empty()
                : Optional.of("neither Kubernetes nor Berth enforces the quota key " + Text.line(key, MAX_KEY_CHARS)
                        + "; write " + Text.line(enforced, MAX_KEY_CHARS));
    }

    private static String title(KeyMap map, String key) {
        return map.word + " " + Text.line(key, MAX_KEY_CHARS);
    }
}
