package io.gpuberth.device.hami;

import io.gpuberth.device.Hook.RecallHook.Recollection;
import io.gpuberth.device.OwnKey;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.scheduler.bind.stored.StoredJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/**
 * The device list of each resource of a vendor that splits cards.
 *
 * <p>On a node with mixed splits each resource has its own plugin instance, and each overwrites the one register
 * annotation with only its own devices. So the lists seen are kept in an annotation of Berth's.
 */
final class KeptInventory {
    private static final int VERSION = 1;

    private record KeptLists(int version, @Nullable Map<String, List<RegisteredDevice>> lists) {}

    private final Declaration declared;
    private final String key;

    KeptInventory(Declaration declared) {
        this.declared = declared;
        this.key = key(declared);
    }

    static String key(Declaration declared) {
        return OwnKey.DOMAIN + declared.name() + "-inventory";
    }

    /** By resource: the published list, and the kept ones that still agree with the node. */
    Map<String, List<RegisteredDevice>> known(NodeFacts node, List<RegisteredDevice> published) {
        Map<String, List<RegisteredDevice>> lists =
                matchingCapacity(node, overlay(read(node.annotation(key)), published));
        lists.putAll(byResource(published));
        return lists;
    }

    /** Lists that do not agree yet stay in memory, because the kubelet reports capacity later than a plugin lists. */
    Recollection recall(NodeFacts node, List<RegisteredDevice> published, Map<String, String> seenBefore) {
        Map<String, List<RegisteredDevice>> earlier = read(seenBefore.getOrDefault(key, ""));
        earlier.putAll(matchingCapacity(node, read(node.annotation(key))));
        Map<String, List<RegisteredDevice>> seen = overlay(earlier, published);
        boolean mixed = declared.splits().values().stream()
                        .filter(resource -> node.capacity(resource) > 0)
                        .count()
                > 1;
        return new Recollection(
                Map.of(key, write(seen)), Map.of(key, mixed ? write(matchingCapacity(node, seen)) : ""));
    }

    /** An older list that shares an id with the published one dates from before a card was split anew. */
    private Map<String, List<RegisteredDevice>> overlay(
            Map<String, List<RegisteredDevice>> older, List<RegisteredDevice> published) {
        Set<String> ids = published.stream().map(RegisteredDevice::id).collect(Collectors.toSet());
        Map<String, List<RegisteredDevice>> lists = new TreeMap<>(older);
        lists.values().removeIf(list -> list.stream().map(RegisteredDevice::id).anyMatch(ids::contains));
        lists.putAll(byResource(published));
        return lists;
    }

    private static Map<String, List<RegisteredDevice>> matchingCapacity(
            NodeFacts node, Map<String, List<RegisteredDevice>> lists) {
        Map<String, List<RegisteredDevice>> agreeing = new TreeMap<>(lists);
        agreeing.entrySet()
                .removeIf(list -> node.capacity(list.getKey())
                        != list.getValue().stream()
                                .mapToLong(RegisteredDevice::slots)
                                .sum());
        return agreeing;
    }

    /** A list does not name its resource; the number of entries that share an index does. */
    private Map<String, List<RegisteredDevice>> byResource(List<RegisteredDevice> devices) {
        Map<Integer, Long> parts =
                devices.stream().collect(Collectors.groupingBy(RegisteredDevice::index, Collectors.counting()));
        Map<String, List<RegisteredDevice>> lists = new TreeMap<>();
        for (RegisteredDevice device : devices) {
            boolean unsplit = declared.splits().size() == 1 || device.id().startsWith("/dev/vfio/");
            int split = unsplit ? 1 : parts.getOrDefault(device.index(), 1L).intValue();
            String resource = declared.splits().get(split);
            if (resource == null) {
                throw new BadInput("card " + device.index() + " has " + split + " parts, not one of "
                        + declared.splits().keySet());
            }
            lists.computeIfAbsent(resource, name -> new ArrayList<>()).add(device);
        }
        return lists;
    }

    /** What cannot be read is learnt again when each plugin instance next publishes. */
    private Map<String, List<RegisteredDevice>> read(String text) {
        Map<String, List<RegisteredDevice>> lists = new TreeMap<>();
        try {
            KeptLists kept = text.isEmpty() ? null : StoredJson.read(text, new TypeReference<>() {}, "an object");
            if (kept != null && kept.version() == VERSION && kept.lists() != null) {
                for (String resource : declared.splits().values()) {
                    lists.put(resource, Register.checked(kept.lists().get(resource)));
                }
                lists.values().removeIf(List::isEmpty);
            }
        } catch (BadInput e) {
            lists.clear();
        }
        return lists;
    }

    private static String write(Map<String, List<RegisteredDevice>> lists) {
        return Json.MAPPER.writeValueAsString(new KeptLists(VERSION, lists));
    }
}
