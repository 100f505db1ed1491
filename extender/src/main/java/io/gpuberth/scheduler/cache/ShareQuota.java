package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Quantity;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.SelectorRequirement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * A ResourceQuota's limits on shares of devices, such as {@code limits.nvidia.com/gpumem}. The API server counts
 * a key with {@code requests.} too, but once for a container however many cards it takes.
 *
 * @param hard by resource name, as written
 * @param keys by resource name, each key on it with its amount, of which the lowest is the limit
 * @param advertised by resource name, the limits on what nodes advertise, which Berth only reports
 * @param hostKeys its keys on CPU, memory and the number of pods, which only the API server enforces
 */
public record ShareQuota(
        String namespace,
        String name,
        Map<String, Long> hard,
        Map<String, Map<String, Long>> keys,
        Map<String, Long> advertised,
        List<String> hostKeys,
        List<Scope> scopes) {
    private static final List<String> PREFIXES = List.of("limits.", "requests.");
    private static final Pattern HOST_KEY = Pattern.compile("((limits|requests)\\.)?(cpu|memory)|(count/)?pods");

    record Scope(String name, String operator, Set<String> values) {
        /** A scope that Berth cannot judge covers every pod, which errs on the side of the limit. */
        boolean covers(PodSpec pod) {
            return switch (name) {
                case "Terminating" -> pod.hasDeadline();
                case "NotTerminating" -> !pod.hasDeadline();
                case "PriorityClass" ->
                    SelectorRequirement.holds(
                            operator, values, pod.priorityClass().isEmpty() ? null : pod.priorityClass());
                default -> true;
            };
        }
    }

    static ShareQuota read(JsonNode quota, List<ManagedResource> managed) {
        JsonNode spec = quota.path("spec");
        Map<String, Long> hard = new HashMap<>();
        Map<String, Map<String, Long>> keys = new HashMap<>();
        Map<String, Long> advertised = new HashMap<>();
        for (ManagedResource resource : managed) {
            JsonNode requests = spec.path("hard").path("requests." + resource.name());
            if (resource.role() == ManagedResource.Role.ADVERTISED && !requests.isMissingNode()) {
                advertised.put(resource.name(), amount(requests));
            }
            boolean share =
                    resource.role() == ManagedResource.Role.MEMORY || resource.role() == ManagedResource.Role.CORES;
            for (String prefix : share ? PREFIXES : List.<String>of()) {
                JsonNode limit = spec.path("hard").path(prefix + resource.name());
                if (!limit.isMissingNode()) {
                    hard.merge(resource.name(), amount(limit), Math::min);
                    keys.computeIfAbsent(resource.name(), unused -> new TreeMap<>())
                            .put(prefix + resource.name(), amount(limit));
                }
            }
        }
        Stream<Scope> plain =
                spec.path("scopes").valueStream().map(scope -> new Scope(Json.text(scope), "Exists", Set.of()));
        Stream<Scope> selected = spec.path("scopeSelector")
                .path("matchExpressions")
                .valueStream()
                .map(each -> new Scope(
                        Json.text(each.path("scopeName")),
                        Json.text(each.path("operator")),
                        SelectorRequirement.values(each)));
        ObjectRef ref = ObjectRef.of("ResourceQuota", quota);
        return new ShareQuota(
                ref.namespace(),
                ref.name(),
                Map.copyOf(hard),
                Map.copyOf(keys),
                Map.copyOf(advertised),
                spec.path("hard").propertyNames().stream()
                        .filter(HOST_KEY.asMatchPredicate())
                        .sorted()
                        .toList(),
                Stream.concat(plain, selected).toList());
    }

    /** A limit that cannot be read allows nothing. */
    private static long amount(JsonNode limit) {
        try {
            return Quantity.units(Json.text(limit));
        } catch (BadInput e) {
            return 0;
        }
    }

    public boolean covers(PodFacts pod) {
        return pod.namespace().equals(namespace) && scopes.stream().allMatch(scope -> scope.covers(pod.spec()));
    }
}
