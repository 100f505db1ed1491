package io.gpuberth.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.GroupMembership;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Pods that start together or not at all, at one moment. Immutable. */
public final class PodGroup {
    private static final Comparator<PodInfo> OLDEST_FIRST = Comparator.comparingLong(
                    (PodInfo pod) -> pod.facts().created())
            .thenComparing(pod -> pod.facts().name());

    private final String key;
    private final Map<String, PodInfo> byPodKey;
    private final boolean started;
    private final int size;
    private final int missing;
    private final List<PodInfo> members;

    /** The pods are live or have succeeded, and none is being deleted. There is at least one. */
    PodGroup(String key, Map<String, PodInfo> byPodKey) {
        this.key = key;
        this.byPodKey = byPodKey;
        List<PodInfo> succeeded = byPodKey.values().stream()
                .filter(pod -> membership(pod).succeeded())
                .toList();
        List<PodInfo> live = byPodKey.values().stream()
                .filter(pod -> !membership(pod).succeeded())
                .toList();
        this.started = live.stream()
                .anyMatch(pod -> pod.facts().bound() && pod.demand().wantsDevices());
        this.size = live.stream().mapToInt(pod -> membership(pod).size()).max().orElse(1);
        List<PodInfo> ready = started
                ? List.of()
                : live.stream()
                        .filter(pod -> !membership(pod).gated() && pod.fault().isEmpty())
                        .toList();
        List<PodInfo> waiting = ready.stream()
                .filter(pod -> pod.demand().wantsDevices())
                .sorted(OLDEST_FIRST)
                .toList();
        // Berth is not asked about members without devices, so they need only exist.
        int needed = Math.max(1, size - (ready.size() - waiting.size()));
        this.members = waiting.subList(0, Math.min(needed, waiting.size()));
        // A Job that has completions behind it may never again have as many pods. Otherwise, whole earlier runs do not
        // count.
        Set<Controller> controllers = waiting.stream()
                .flatMap(pod -> Stream.ofNullable(pod.facts().controller()))
                .collect(Collectors.toSet());
        boolean underWay = succeeded.stream()
                .flatMap(pod -> Stream.ofNullable(pod.facts().controller()))
                .anyMatch(controllers::contains);
        this.missing = started || underWay ? 0 : Math.max(0, needed - waiting.size() - succeeded.size() % size);
    }

    public static GroupMembership membership(PodInfo member) {
        return requireNonNull(member.facts().group());
    }

    /** Unique in the cluster. */
    public String key() {
        return key;
    }

    public String name() {
        return membership(byPodKey.values().iterator().next()).name();
    }

    /** The largest that any live pod states. */
    public int size() {
        return size;
    }

    /** How many pods have yet to exist, be valid, and be free of scheduling gates. */
    public int missing() {
        return missing;
    }

    /** The waiting device pods that are to be placed together, oldest first. Any beyond the group's size follow alone. */
    public List<PodInfo> members() {
        return members;
    }

    /** How many device pods must be placed together, those that have yet to come included. */
    public int startingSize() {
        return members.size() + missing;
    }

    /** The group with this version of the pod in it. */
    public PodGroup with(PodInfo pod) {
        Map<String, PodInfo> all = new HashMap<>(byPodKey);
        all.put(pod.facts().ref().key(), pod);
        return new PodGroup(key, all);
    }

    /** Whether a member with devices is bound. The others then run alone. */
    boolean hasStarted() {
        return started;
    }

    Map<String, PodInfo> byPodKey() {
        return Collections.unmodifiableMap(byPodKey);
    }
}
