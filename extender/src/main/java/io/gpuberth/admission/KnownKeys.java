package io.gpuberth.admission;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.Hook;
import io.gpuberth.device.MoveConsent;
import io.gpuberth.device.NodeLock;
import io.gpuberth.device.OwnKey;
import io.gpuberth.device.OwnKey.KeyPlace;
import io.gpuberth.device.SelectionAnnotations;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Text;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import io.gpuberth.scheduler.bind.stored.GroupPlan;
import io.gpuberth.scheduler.bind.stored.Intent;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The annotations and labels that Berth knows, taken from the code that reads them. */
final class KnownKeys {
    private static final List<String> POLICY_KEYS =
            List.of(SelectionAnnotations.NODE_POLICY, SelectionAnnotations.DEVICE_POLICY);

    private final Map<String, Set<KeyPlace>> places = new TreeMap<>();
    private final List<String> vendorPrefixes;

    KnownKeys(Vendors vendors) {
        Stream.of(
                        KeyPlace.POD_ANNOTATION.keys(
                                SelectionAnnotations.USE,
                                SelectionAnnotations.NOUSE,
                                SelectionAnnotations.MIN_MEMORY,
                                AffinitySelectors.AFFINITY,
                                AffinitySelectors.ANTI_AFFINITY,
                                MoveConsent.KEY,
                                GroupMembership.NAME,
                                GroupMembership.SIZE,
                                AllocationRecord.KEY,
                                Intent.KEY,
                                GroupPlan.KEY,
                                RoomPlan.KEY),
                        KeyPlace.POD_LABEL.keys(Webhook.OPT_OUT_LABEL),
                        KeyPlace.NAMESPACE_LABEL.keys(Webhook.OPT_OUT_LABEL),
                        KeyPlace.NODE_ANNOTATION.keys(RoomPlan.KEY, NodeLock.NONCE),
                        vendors.hooks(Hook.KeyHook.class).stream().flatMap(Hook.KeyHook::ownKeys))
                .flatMap(keys -> keys)
                .forEach(key -> places.computeIfAbsent(key.name(), name -> EnumSet.noneOf(KeyPlace.class))
                        .add(key.place()));
        vendorPrefixes = vendors.all().stream()
                .flatMap(vendor -> vendor.annotationPrefixes().stream())
                .filter(prefix -> !prefix.equals(OwnKey.DOMAIN))
                .toList();
    }

    Set<String> ownNames() {
        return places.keySet();
    }

    /** Empty unless it is one of Berth's own. */
    Set<KeyPlace> places(String key) {
        return places.getOrDefault(key, Set.of());
    }

    /** Whether Berth or a vendor would read it in that place. */
    boolean isReadAs(KeyPlace place, String key) {
        return places(key).contains(place)
                || (place == KeyPlace.POD_ANNOTATION
                        && (POLICY_KEYS.contains(key) || vendorPrefixes.stream().anyMatch(key::startsWith)));
    }

    /** The known key that an unknown one is a slip for, in its name or in its domain. */
    Optional<String> meantBy(String key) {
        if (key.startsWith(OwnKey.DOMAIN)) {
            return Text.nearest(key, places.keySet());
        }
        if (key.startsWith("hami.io/") && !POLICY_KEYS.contains(key)) {
            return Text.nearest(key, POLICY_KEYS);
        }
        String own = OwnKey.DOMAIN + key.substring(key.indexOf('/') + 1);
        return places.containsKey(own)
                ? Text.nearest(key.substring(0, key.indexOf('/') + 1), List.of(OwnKey.DOMAIN, "berth.io/"))
                        .map(domain -> own)
                : Optional.empty();
    }
}
