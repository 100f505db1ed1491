package io.gpuberth.device.amd.partition;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.device.amd.partition.OnDemandController.OnDemandLimits;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gathers the waiting pods and the idle nodes, for {@link OnDemand} to choose from. */
final class OnDemandPlanner {
    private static final Logger LOG = LoggerFactory.getLogger(OnDemandPlanner.class);

    /** A node in the cache, with what is known of its AMD GPUs. */
    record CachedAmdNode(NodeView view, AmdNode amd) {}

    /** A node, and a profile that it may take. */
    record NodeAndProfile(String node, String profile) {}

    private final AmdNodeClient nodeClient;
    private final ClusterCache cache;
    private final AmdVendor amd;
    private final OnDemandLimits limits;
    private Set<String> logged = Set.of();

    OnDemandPlanner(AmdNodeClient nodeClient, ClusterCache cache, AmdVendor amd, OnDemandLimits limits) {
        this.nodeClient = nodeClient;
        this.cache = cache;
        this.amd = amd;
        this.limits = limits;
    }

    Optional<OnDemand.Choice> choose(Map<String, CachedAmdNode> nodes, Set<NodeAndProfile> skipped, Instant now) {
        List<OnDemand.Option> options = options(nodes.values(), skipped, now);
        if (options.isEmpty() || cache.pods().stream().noneMatch(pod -> isWaiting(pod) && namesASize(pod))) {
            return Optional.empty();
        }
        List<OnDemand.Site> present = new ArrayList<>();
        List<OnDemand.Site> coming = new ArrayList<>();
        for (CachedAmdNode node : nodes.values()) {
            Run run = node.amd().run();
            if (run != null && run.step().isActive()) {
                profiles(node)
                        .map(all -> all.byName().get(run.profile()))
                        .filter(profile -> profile.defects().isEmpty())
                        .ifPresent(profile -> coming.add(siteUnder(profile, node)));
            } else {
                present.add(new OnDemand.Site(node.view().name(), node.view().offered()));
            }
        }
        return OnDemand.choose(waiters(nodes, now), present, coming, options);
    }

    private List<OnDemand.Option> options(Collection<CachedAmdNode> nodes, Set<NodeAndProfile> skipped, Instant now) {
        List<OnDemand.Option> options = new ArrayList<>();
        Set<String> faults = new TreeSet<>();
        for (CachedAmdNode node : nodes) {
            NodeView view = node.view();
            if (!AllowedProfiles.isOptedIn(view.facts())) {
                continue;
            }
            AllowedProfiles allowed = AllowedProfiles.of(view.facts(), node.amd(), profiles(node));
            allowed.faults().forEach(fault -> faults.add("node " + view.name() + ": " + fault));
            boolean idle = view.noBindInFlight()
                    && view.boundPods().stream()
                            .noneMatch(each -> each.pod().demand().wantsDevices());
            if (idle && !view.facts().cordoned() && OnDemand.isRested(node.amd(), limits.coolDown(), now)) {
                allowed.profiles().stream()
                        .filter(profile -> !profile.name().equals(node.amd().profileName()))
                        .filter(profile -> !skipped.contains(new NodeAndProfile(view.name(), profile.name())))
                        .forEach(profile -> options.add(new OnDemand.Option(siteUnder(profile, node), profile.name())));
            }
        }
        faults.stream().filter(fault -> !logged.contains(fault)).forEach(fault -> LOG.warn("On demand: {}", fault));
        logged = faults;
        return options;
    }

    /** The cache keeps no selectors or tolerations, so the pods are listed, and only when a choice is possible. */
    private List<OnDemand.Waiter> waiters(Map<String, CachedAmdNode> nodes, Instant now) {
        List<OnDemand.Waiter> waiters = new ArrayList<>();
        List<LivePod> pods = new ArrayList<>(nodeClient.unboundPods());
        pods.sort(Comparator.comparing((LivePod pod) -> pod.facts().spec().priority())
                .reversed()
                .thenComparing(LivePod::created));
        for (LivePod pod : pods) {
            PodInfo cached = cache.pod(pod.facts().ref(), pod.facts().uid());
            if (cached != null && isWaiting(cached)) {
                waiters.add(new OnDemand.Waiter(
                        pod.facts().ref().key(),
                        cached.demand(),
                        node -> pod.matcher()
                                .matches(requireNonNull(nodes.get(node)).view().facts()),
                        namesASize(cached)
                                && !pod.waitingSince().plus(limits.after()).isAfter(now)));
            }
        }
        return waiters;
    }

    private OnDemand.Site siteUnder(Profile profile, CachedAmdNode node) {
        NodeState now = node.view().offered();
        List<Pool> pools = new ArrayList<>(amd.poolsUnder(profile, node.view().facts(), node.amd()));
        now.pools().stream()
                .filter(pool -> !pool.resource().startsWith(AmdKeys.PREFIX))
                .forEach(pools::add);
        return new OnDemand.Site(
                node.view().name(), new NodeState(List.copyOf(pools), now.allocatable(), now.requested(), null));
    }

    private Optional<Profiles> profiles(CachedAmdNode node) {
        return amd.profiles(node.view().facts(), cache.watchedObjects());
    }

    /** A pod that is nominated has had room made for it. */
    private static boolean isWaiting(PodInfo pod) {
        PodFacts facts = pod.facts();
        return !facts.bound()
                && !facts.unschedulable().isEmpty()
                && !facts.deleting()
                && facts.nominatedNode().isEmpty()
                && pod.fault().isEmpty()
                && amdNeeds(pod).findAny().isPresent();
    }

    /** A pod that only wants many GPUs has not asked for them to be cut up. */
    private static boolean namesASize(PodInfo pod) {
        return amdNeeds(pod)
                .anyMatch(need -> !need.resource().equals(AmdKeys.GPU)
                        || !need.selector().modes().isEmpty()
                        || need.selector().minMemoryBytes() > 0);
    }

    private static Stream<Need> amdNeeds(PodInfo pod) {
        return pod.demand().needs().stream().filter(need -> need.resource().startsWith(AmdKeys.PREFIX));
    }
}
