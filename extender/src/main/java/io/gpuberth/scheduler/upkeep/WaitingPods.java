package io.gpuberth.scheduler.upkeep;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.AffinitySelectors;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Demand;
import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.scaleup.UnplacedPods;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.PodGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** The pods for which a new node may be wanted, with what the cache does not keep of them. On the loop only. */
final class WaitingPods implements ClusterCache.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(WaitingPods.class);

    /** cluster-autoscaler's default for {@code --expendable-pods-priority-cutoff}. */
    static final int LOWEST_PRIORITY = -10;

    private static final int MAX_PODS = 2_000;
    private static final int READS_AT_ONCE = 8;
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofMinutes(1);

    /**
     * Pods that agree in this can be planned as one.
     *
     * @param selectedBy the waiting pods' device affinities and anti-affinities that match their labels
     * @param group the key of the group that they must start with, or empty
     */
    record PodLikeness(
            String namespace,
            Demand demand,
            Map<String, Long> requests,
            int priority,
            QuotaHeadroom headroom,
            AffinitySelectors selectors,
            List<LabelSelector> selectedBy,
            String group,
            SchedulingRules rules) {}

    /** The rules are null if the API server refused the pod or one of its volumes. */
    private record KnownRules(@Nullable SchedulingRules rules, List<String> volumes, long version, long at) {}

    private final Cluster cluster;
    private final EventLoop loop;
    private final ClusterCache cache;
    private final KeptCapacity kept;
    private final Map<String, PodInfo> unbound = new HashMap<>();
    private final Map<String, KnownRules> rulesByUid = new HashMap<>();

    WaitingPods(Cluster cluster, EventLoop loop, ClusterCache cache) {
        this.cluster = cluster;
        this.loop = loop;
        this.cache = cache;
        this.kept = new KeptCapacity(cache);
    }

    @Override
    public void podChanged(@Nullable PodInfo before, @Nullable PodInfo after) {
        if (before != null) {
            unbound.remove(before.uid());
        }
        if (after != null && !after.facts().bound() && after.demand().wantsDevices()) {
            unbound.put(after.uid(), after);
        }
        if (before != null && !unbound.containsKey(before.uid())) {
            rulesByUid.remove(before.uid());
        }
    }

    /** Whether a new node could be what the pod lacks. {@link WaitingGroup#survey} then finds which nodes would do. */
    private boolean mayNeedNode(PodInfo pod) {
        PodFacts facts = pod.facts();
        return !facts.unschedulable().isEmpty()
                && !facts.deleting()
                && !kept.isKeptFor(pod)
                && !facts.labels().containsKey(Placeholder.LABEL)
                && pod.fault().isEmpty()
                && pod.priority() >= LOWEST_PRIORITY
                // A pinned member gets no node itself, but decides whether its group could start.
                && (!pod.isPinnedToDevices() || cache.groups().starting(pod).isPresent())
                && cache.serves(facts)
                && cache.groups()
                        .starting(pod)
                        .filter(group -> group.missing() > 0)
                        .isEmpty()
                // A claim that is missing or not ready stops a pod on every node, before Berth is asked.
                && (!cache.volumeClaims().delay(facts) || RefusalMessages.areQuotedOn(facts))
                && kept.headroom(pod).checkLeast(pod.demand(), null) == null;
    }

    /** The most important first, in an order that every replica agrees on. */
    private List<PodInfo> list() {
        return unbound.values().stream()
                .filter(this::mayNeedNode)
                .sorted(Comparator.comparingInt(PodInfo::priority)
                        .reversed()
                        .thenComparing(PodInfo::demand, UnplacedPods.LARGEST_FIRST)
                        .thenComparing(pod -> pod.facts().namespace())
                        .thenComparing(pod -> pod.facts().name()))
                .limit(MAX_PODS)
                .toList();
    }

    /** The most important groups, of the pods whose rules have been read. */
    Map<PodLikeness, List<PodInfo>> groups(int limit) {
        Map<PodLikeness, List<PodInfo>> groups = new LinkedHashMap<>();
        List<PodInfo> pods = list();
        // Each group brings at most two, so later ones belong to pods that are left out.
        List<LabelSelector> selectors = pods.stream()
                .map(PodInfo::selectors)
                .flatMap(own -> Stream.concat(Stream.ofNullable(own.affinity()), Stream.ofNullable(own.antiAffinity())))
                .distinct()
                .limit(2L * limit)
                .toList();
        Map<String, String> groupByUid = new HashMap<>();
        List<PodGroup> starting = cache.groups().waiting();
        starting.forEach(group -> group.members().forEach(member -> groupByUid.put(member.uid(), group.key())));
        for (PodInfo pod : pods) {
            KnownRules known = rulesByUid.get(pod.uid());
            SchedulingRules rules = known == null ? null : known.rules();
            // Pods beyond a group's size follow only once it has started, which it may never do.
            boolean follows = !groupByUid.containsKey(pod.uid())
                    && cache.groups().starting(pod).isPresent();
            if (rules != null && !follows) {
                PodLikeness likeness = new PodLikeness(
                        pod.facts().namespace(),
                        pod.demand(),
                        pod.facts().spec().requests(),
                        pod.priority(),
                        kept.headroom(pod),
                        pod.selectors(),
                        selectors.stream()
                                .filter(selector -> selector.matches(pod.facts().labels()))
                                .toList(),
                        groupByUid.getOrDefault(pod.uid(), ""),
                        rules);
                groups.computeIfAbsent(likeness, unused -> new ArrayList<>()).add(pod);
            }
        }
        dropPartialGroups(groups, starting);
        keepFirst(groups, limit);
        return groups;
    }

    /** All the kinds of a group's members count at the turn of its first, so that the limit never splits a group. */
    private static void keepFirst(Map<PodLikeness, List<PodInfo>> alike, int limit) {
        Map<String, List<PodLikeness>> byGroup =
                alike.keySet().stream().collect(Collectors.groupingBy(PodLikeness::group));
        Set<PodLikeness> first = new HashSet<>();
        for (PodLikeness likeness : alike.keySet()) {
            List<PodLikeness> together =
                    likeness.group().isEmpty() ? List.of(likeness) : requireNonNull(byGroup.get(likeness.group()));
            if (first.size() + together.size() <= limit) {
                first.addAll(together);
            }
        }
        alike.keySet().retainAll(first);
    }

    /** A group cannot start without a member that is left out, such as one that waits for quota. */
    private void dropPartialGroups(Map<PodLikeness, List<PodInfo>> alike, List<PodGroup> starting) {
        Set<String> listed =
                alike.values().stream().flatMap(List::stream).map(PodInfo::uid).collect(Collectors.toSet());
        Set<String> partial = starting.stream()
                .filter(group -> group.members().stream()
                        .anyMatch(member -> !listed.contains(member.uid()) && !kept.isKeptFor(member)))
                .map(PodGroup::key)
                .collect(Collectors.toSet());
        alike.keySet().removeIf(likeness -> partial.contains(likeness.group()));
    }

    /**
     * Reads the manifests and volumes that are unknown or out of date, a few at a time. Fails if the API server does
     * not answer, since a plan without those pods would withdraw what other replicas have asked for.
     */
    CompletableFuture<?> readRules() {
        List<PodInfo> due = list().stream().filter(this::isDue).toList();
        CompletableFuture<?> done = CompletableFuture.completedFuture(true);
        for (int from = 0; from < due.size(); from += READS_AT_ONCE) {
            List<PodInfo> some = due.subList(from, Math.min(due.size(), from + READS_AT_ONCE));
            done = done.thenComposeAsync(
                    unused -> CompletableFuture.allOf(
                            some.stream().map(this::read).toArray(CompletableFuture[]::new)),
                    loop);
        }
        return done;
    }

    /** A pod's tolerations and labels can change. */
    private boolean isDue(PodInfo pod) {
        KnownRules known = rulesByUid.get(pod.uid());
        return known == null
                || !known.volumes().equals(volumesOf(pod))
                || (known.rules() == null
                        ? loop.since(known.at()).compareTo(PAUSE_AFTER_REFUSAL) > 0
                        : known.version() != pod.facts().version());
    }

    private CompletableFuture<?> read(PodInfo pod) {
        List<String> names = volumesOf(pod);
        CompletableFuture<List<JsonNode>> objects =
                cluster.get(pod.facts().ref()).thenApply(List::of);
        for (String name : names) {
            objects = objects.thenComposeAsync(
                    earlier -> cluster.get(new ObjectRef("PersistentVolume", "", name))
                            .thenApply(volume -> Stream.concat(earlier.stream(), Stream.of(volume))
                                    .toList()),
                    loop);
        }
        return objects.handleAsync(
                (read, failure) -> {
                    SchedulingRules rules =
                            failure == null ? SchedulingRules.read(read.get(0), read.subList(1, read.size())) : null;
                    if (failure != null) {
                        refused(pod, ApiException.of(failure));
                    }
                    if (unbound.containsKey(pod.uid())) {
                        rulesByUid.put(
                                pod.uid(),
                                new KnownRules(rules, names, pod.facts().version(), loop.nanos()));
                    }
                    return true;
                },
                loop);
    }

    private void refused(PodInfo pod, ApiException failure) {
        if (failure.isRetryable()) {
            throw failure;
        }
        if (!failure.isNotFound() && !rulesByUid.containsKey(pod.uid())) {
            LOG.warn("Cannot ask for a node for {}: {}", pod.facts().ref(), failure.getMessage());
        }
    }

    private List<String> volumesOf(PodInfo pod) {
        return pod.facts().volumeClaims().stream()
                .flatMap(claim -> cache.volumeClaims().volumeOf(pod.facts().namespace(), claim).stream())
                .toList();
    }
}
