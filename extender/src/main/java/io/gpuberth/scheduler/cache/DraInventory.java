package io.gpuberth.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Where a DRA driver serves a resource that Berth manages, in place of a device plugin. Safe to read on any thread. */
public final class DraInventory {
    private static final Pattern DRIVER = Pattern.compile("device\\.driver\\s*==\\s*['\"]([^'\"]+)['\"]");

    /**
     * A DeviceClass that maps an extended resource.
     *
     * @param drivers those that its selectors name; empty stands for any
     */
    public record DeviceClass(String name, String resource, Set<String> drivers) {
        static DeviceClass read(JsonNode object) {
            Set<String> drivers = object.at("/spec/selectors")
                    .valueStream()
                    .flatMap(selector -> DRIVER.matcher(Json.text(selector.at("/cel/expression")))
                            .results())
                    .map(match -> match.group(1))
                    .collect(Collectors.toSet());
            return new DeviceClass(
                    Json.text(object.at("/metadata/name")),
                    Json.text(object.at("/spec/extendedResourceName")),
                    drivers);
        }
    }

    /** The node is empty for a slice that lists no devices, or those of several nodes. */
    record ResourceSlice(String node, String driver) {
        static ResourceSlice read(JsonNode slice) {
            JsonNode spec = slice.path("spec");
            return new ResourceSlice(
                    spec.path("devices").isEmpty() ? "" : Json.text(spec.path("nodeName")),
                    Json.text(spec.path("driver")));
        }
    }

    private final Vendors vendors;
    private final Map<String, DeviceClass> classes = new ConcurrentHashMap<>();
    private final Map<String, ResourceSlice> slices = new HashMap<>();
    private final Map<String, Map<String, String>> driversByNode = new ConcurrentHashMap<>();

    DraInventory(Vendors vendors) {
        this.vendors = vendors;
    }

    /** Those that map a managed resource, sorted by name. */
    public List<DeviceClass> classes() {
        return classes.values().stream()
                .sorted(Comparator.comparing(DeviceClass::name))
                .toList();
    }

    /** The mapped resources for which a driver lists devices on the node, whether or not a plugin does too. */
    public Set<String> offeredOn(String node) {
        Map<String, String> drivers = driversByNode.get(node);
        return drivers == null
                ? Set.of()
                : classes.values().stream()
                        .filter(each ->
                                each.drivers().isEmpty() || !Collections.disjoint(each.drivers(), drivers.values()))
                        .map(DeviceClass::resource)
                        .collect(Collectors.toSet());
    }

    /**
     * As the scheduler decides: DRA serves where no plugin advertises the resource. While a pod still holds a card
     * from a plugin, the driver would not know that the card is taken, so the node stays closed.
     */
    Set<String> servedOn(NodeFacts node, Collection<PodInfo> bound) {
        Set<String> offered = offeredOn(node.name());
        return offered.isEmpty()
                ? offered
                : offered.stream()
                        .filter(resource -> node.allocatable(resource) == 0)
                        .filter(resource -> bound.stream()
                                .map(PodInfo::facts)
                                .noneMatch(pod -> pod.spec().request(resource) > 0 && !pod.servedByDra()))
                        .collect(Collectors.toUnmodifiableSet());
    }

    /** Returns the nodes that this bears on. */
    Set<String> setClass(String key, @Nullable DeviceClass read) {
        classes.compute(key, (unused, old) -> read != null && vendors.manages(read.resource()) ? read : null);
        return driversByNode.keySet();
    }

    /** Returns the nodes that this bears on. */
    Set<String> setSlice(String key, @Nullable ResourceSlice slice) {
        ResourceSlice before = slice == null ? slices.remove(key) : slices.put(key, slice);
        Set<String> nodes = new HashSet<>();
        Stream.of(before, slice)
                .filter(each -> each != null && !each.node().isEmpty())
                .forEach(each -> nodes.add(requireNonNull(each).node()));
        for (String node : nodes) {
            Map<String, String> drivers = new HashMap<>(driversByNode.getOrDefault(node, Map.of()));
            drivers.compute(key, (unused, old) -> slice != null && slice.node().equals(node) ? slice.driver() : null);
            driversByNode.compute(node, (unused, old) -> drivers.isEmpty() ? null : Map.copyOf(drivers));
        }
        return nodes;
    }
}
