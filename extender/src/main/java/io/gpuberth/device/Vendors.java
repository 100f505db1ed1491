package io.gpuberth.device;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Interner;
import io.gpuberth.device.Hook.NodeLockHook;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Strategy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Every vendor in use, and what holds for all of them. Safe on any thread. */
public final class Vendors {
    public static final String CORDON = "hami.io/device-cordon";
    public static final String PLACEMENT = "ack.node.gpu.placement";

    private final List<Vendor> all;
    private final List<Object> hookProviders;
    private final List<NodeLock> nodeLocks;
    private final List<ManagedResource> resources;
    private final Map<String, Vendor> byResource = new LinkedHashMap<>();
    /** By position in {@code all}. */
    private final List<Set<String>> domains = new ArrayList<>();

    private final FactsReader facts;
    private final Interner<Demand> demands = Interner.newWeakInterner();

    public Vendors(List<Vendor> all) {
        this(all, List.of());
    }

    /** @param moreHooks those that the wiring makes, because they depend on a setting or serve several vendors */
    public Vendors(List<Vendor> all, List<Hook> moreHooks) {
        this.hookProviders = Stream.concat(
                        all.stream().flatMap(vendor -> vendor.hookProviders().stream()), moreHooks.stream())
                .distinct()
                .toList();
        this.nodeLocks = hooks(NodeLockHook.class).stream()
                .map(NodeLockHook::nodeLock)
                .distinct()
                .toList();
        this.all = List.copyOf(all);
        this.resources =
                all.stream().flatMap(vendor -> vendor.resources().stream()).toList();
        // Berth's own keys, and those that it took over for the devices of every vendor, such as CORDON.
        Set<String> prefixes = new TreeSet<>(Set.of("gpuberth.io/", "hami.io/"));
        for (Vendor vendor : all) {
            prefixes.addAll(vendor.annotationPrefixes());
            domains.add(vendor.resources().stream()
                    .map(resource -> domain(resource.name()))
                    .collect(Collectors.toSet()));
            for (ManagedResource resource : vendor.resources()) {
                Vendor other = byResource.put(resource.name(), vendor);
                if (other != null) {
                    throw new BadInput("vendors " + other.name() + " and " + vendor.name() + " both claim the resource "
                            + resource.name());
                }
            }
        }
        this.facts = new FactsReader(prefixes);
    }

    public List<Vendor> all() {
        return all;
    }

    /** Every hook of one kind, in the order of the vendors. */
    public <H extends Hook> List<H> hooks(Class<H> kind) {
        return hookProviders.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    public List<NodeLock> nodeLocks() {
        return nodeLocks;
    }

    public List<ManagedResource> resources() {
        return resources;
    }

    public boolean manages(String resource) {
        return byResource.containsKey(resource);
    }

    /** The vendor of a managed resource. */
    public Vendor of(String resource) {
        return requireNonNull(byResource.get(resource), resource);
    }

    public FactsReader facts() {
        return facts;
    }

    public PodInfo pod(JsonNode pod) {
        return pod(facts.pod(pod));
    }

    public PodInfo pod(PodFacts pod) {
        Set<String> faults = new LinkedHashSet<>();
        List<Need> needs = new ArrayList<>();
        List<String> locking = new ArrayList<>();
        for (Vendor vendor : vendorsNamedBy(pod)) {
            List<Need> its = vendor.needs(pod, faults::add);
            its.forEach(need -> needs.add(need.with(SelectionAnnotations.narrow(need.selector(), pod, faults::add))));
            if (!its.isEmpty() && vendor.hook(NodeLockHook.class).isPresent()) {
                locking.add(vendor.name());
            }
        }
        if (locking.size() > 1) {
            faults.add("the pod asks for devices of " + String.join(" and ", locking)
                    + ", whose plugins share one node lock and cannot serve the same pod; use one pod for each");
        }
        if (needs.stream().anyMatch(need -> need.asks().size() > Limits.ASKING_CONTAINERS)) {
            faults.add("more than the limit of " + Limits.ASKING_CONTAINERS + " containers ask for devices");
        }
        if (!needs.isEmpty()) {
            MoveConsent.check(pod, faults::add);
        }
        Preference preference = needs.isEmpty() ? Preference.NONE : SelectionAnnotations.preference(pod, faults::add);
        if (!needs.isEmpty() && pod.group() != null && !pod.group().fault().isEmpty()) {
            faults.add(pod.group().fault());
        }
        AffinitySelectors selectors = AffinitySelectors.read(pod, needs.isEmpty() ? ignored -> {} : faults::add);
        Demand demand = demands.intern(new Demand(List.copyOf(needs), pod.spec().host(), preference));
        return new PodInfo(
                pod,
                demand,
                faults.isEmpty() ? "" : faults.stream().limit(3).collect(Collectors.joining("; ")),
                selectors);
    }

    /** The node with no pods on it. */
    public NodeState node(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        Set<String> cordoned = Text.list(node.annotation(CORDON));
        Set<String> unmatched = new LinkedHashSet<>(cordoned);
        List<Pool> pools = new ArrayList<>();
        for (Vendor vendor : all) {
            for (Pool pool : vendor.pools(node, watchedObjects, faults)) {
                pools.add(
                        cordoned.isEmpty() || !pool.plugin().is(Plugin.Trait.STEERABLE)
                                ? pool
                                : cordon(node, pool, cordoned, unmatched));
            }
        }
        unmatched.stream()
                .findFirst()
                .ifPresent(name -> faults.accept("annotation " + CORDON + ": " + Text.quote(name)
                        + " is not a device that can be closed on this node"));
        String placement = node.label(PLACEMENT);
        Optional<Strategy> strategy = Strategy.named(placement);
        if (strategy.isEmpty() && !placement.isEmpty()) {
            faults.accept("label " + PLACEMENT + ": " + Text.quote(placement) + " is not one of "
                    + String.join(", ", Strategy.labels()) + "; the cluster's default applies");
        }
        return new NodeState(List.copyOf(pools), node.host(), Host.NONE, strategy.orElse(null));
    }

    /** The pod's needs that a plugin on this node can be steered for, by vendor. */
    public Map<Vendor, List<Need>> steered(Demand demand, NodeState node) {
        Map<Vendor, List<Need>> steered = new LinkedHashMap<>();
        for (Need need : demand.needs()) {
            Pool pool = node.pool(need.resource());
            if (pool != null && pool.plugin().is(Plugin.Trait.STEERABLE)) {
                steered.computeIfAbsent(of(need.resource()), vendor -> new ArrayList<>())
                        .add(need);
            }
        }
        return steered;
    }

    /** The hand-off lanes that a new pod must find empty on the node. */
    public Set<String> lanes(Demand demand, NodeState node) {
        Set<String> lanes = new TreeSet<>();
        steered(demand, node)
                .forEach((vendor, needs) -> needs.forEach(need ->
                        lanes.addAll(HandOff.of(vendor).lanes(need, requireNonNull(node.pool(need.resource()))))));
        return lanes;
    }

    /** The hand-off lanes that a bound pod is still in. */
    public Set<String> occupiedLanes(PodInfo pod, NodeState node) {
        Set<String> lanes = new TreeSet<>();
        steered(pod.demand(), node)
                .forEach((vendor, needs) -> needs.forEach(need -> lanes.addAll(HandOff.of(vendor)
                        .occupiedLanes(pod.facts(), need, requireNonNull(node.pool(need.resource()))))));
        return lanes;
    }

    /** Those with a resource in a domain that the pod names. By domain, so that they can refuse names that they lack. */
    private List<Vendor> vendorsNamedBy(PodFacts pod) {
        Set<String> named = new HashSet<>();
        for (PodSpec.Container container : pod.spec().containers()) {
            for (String resource : container.limits().keySet()) {
                named.add(domain(resource));
            }
        }
        List<Vendor> concerned = new ArrayList<>();
        for (int i = 0; i < all.size(); i++) {
            if (!Collections.disjoint(domains.get(i), named)) {
                concerned.add(all.get(i));
            }
        }
        return concerned;
    }

    private static String domain(String resource) {
        return resource.substring(0, resource.indexOf('/') + 1);
    }

    /** A name is an index only where it is no id. Those that name a device are taken out of {@code unmatched}. */
    /** The ids of the pool's devices that a person means by an id or by a card's index. */
    public Set<String> devicesNamed(String name, NodeFacts node, Pool pool) {
        if (pool.indexOf(name) >= 0) {
            return Set.of(name);
        }
        return of(pool.resource()).hook(Hook.CardIndexHook.class).stream()
                .flatMap(hook -> hook.cardIndexes(node, pool).entrySet().stream())
                .filter(card -> card.getValue().toString().equals(name))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private Pool cordon(NodeFacts node, Pool pool, Set<String> names, Set<String> unmatched) {
        Set<String> ids = new HashSet<>();
        for (String name : names) {
            Set<String> named = devicesNamed(name, node, pool);
            ids.addAll(named);
            if (!named.isEmpty()) {
                unmatched.remove(name);
            }
        }
        return pool.withDevices(device -> device.status() == Device.Status.OPEN && ids.contains(device.id())
                ? device.with(Device.Status.CORDONED)
                : device);
    }
}
