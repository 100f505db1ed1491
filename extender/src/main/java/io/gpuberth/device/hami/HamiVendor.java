package io.gpuberth.device.hami;

import io.gpuberth.device.Disagreement;
import io.gpuberth.device.HandOff;
import io.gpuberth.device.Hook;
import io.gpuberth.device.Hook.ContradictionHook;
import io.gpuberth.device.Hook.HandOffHook;
import io.gpuberth.device.Hook.OverlapHook;
import io.gpuberth.device.Hook.OverlapHook.Overlap;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.OwnKey;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.Controller;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A declared vendor. */
final class HamiVendor implements Vendor, HandOffHook, OverlapHook, ContradictionHook {
    private final Declaration declared;
    private final HamiNodes nodes;
    private final HandOff handOff;
    private final List<Object> hookProviders;

    HamiVendor(Declaration declared) {
        this.declared = declared;
        this.nodes = new HamiNodes(declared);
        this.handOff = new HamiHandOff(declared);
        this.hookProviders = List.of(
                this,
                nodes,
                handOff,
                new HamiInventoryCheck(this),
                (Hook.KeyHook) () -> OwnKey.KeyPlace.NODE_ANNOTATION.keys(KeptInventory.key(declared)),
                HamiSchedulerCheck.INSTANCE);
    }

    Declaration declaration() {
        return declared;
    }

    @Override
    public String name() {
        return declared.name();
    }

    @Override
    public List<ManagedResource> resources() {
        Declaration.ShareResources shares = declared.shares();
        String cards = declared.wholeCards();
        List<String> replicas = declared.replicas().isEmpty() ? List.of() : List.of(declared.replicas());
        Stream<ManagedResource> others = Stream.of(
                        new ManagedResource(
                                shares.memory(), ManagedResource.Role.MEMORY, cards, shares.memoryFactor(), replicas),
                        new ManagedResource(shares.memoryPercent(), ManagedResource.Role.MEMORY_PERCENT, cards),
                        new ManagedResource(shares.cores(), ManagedResource.Role.CORES, cards, 1, replicas),
                        new ManagedResource(shares.priority(), ManagedResource.Role.PRIORITY, cards),
                        ManagedResource.advertised(declared.replicas()))
                .filter(resource -> !resource.name().isEmpty());
        return Stream.concat(declared.splits().values().stream().map(ManagedResource::advertised), others)
                .toList();
    }

    @Override
    public Set<String> annotationPrefixes() {
        return Stream.concat(
                        Stream.of(declared.register()), declared.annotations().keys())
                .collect(Collectors.toSet());
    }

    @Override
    public List<Pool> pools(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        List<Pool> pools = nodes.pools(node, faults);
        return node.capacity(declared.replicas()) == 0
                ? pools
                : Stream.concat(pools.stream(), Stream.of(new OwnPlugin(declared, node).renamedPool(faults)))
                        .toList();
    }

    @Override
    public List<Object> hookProviders() {
        return hookProviders;
    }

    @Override
    public Overlap overlap(Pool pool, String resource) {
        boolean sameCards = declared.type().equals("NVIDIA")
                && !resource.equals(pool.resource())
                && NvidiaResources.includes(resource)
                && (pool.plugin().is(Plugin.Trait.STEERABLE) || !isOwnPluginsOtherName(pool, resource));
        return sameCards ? Overlap.CLOSE_WHEN_USED : Overlap.NONE;
    }

    private boolean isOwnPluginsOtherName(Pool pool, String resource) {
        return resource.equals(
                pool.resource().equals(declared.replicas()) ? declared.wholeCards() : NvidiaResources.REPLICAS);
    }

    /** After a change to the vendor's own plugin, the kubelet takes the cards of HAMi's pods to be free. */
    @Override
    public Optional<Disagreement> contradiction(Pool pool, NodeFacts node, Collection<PodInfo> bound) {
        if (pool.plugin().is(Plugin.Trait.STEERABLE)) {
            return Optional.empty();
        }
        return bound.stream()
                .map(PodInfo::facts)
                .filter(pod -> servedByHami(
                        pod, pool.resource().equals(declared.replicas()) ? declared.wholeCards() : pool.resource()))
                .findFirst()
                .map(pod -> new Disagreement(
                        "the node's " + pool.resource() + " cards are in use through HAMi's plugin, which has left no "
                                + declared.register(),
                        "end its pods there, or bring it back",
                        pod.ref() + " holds one"))
                .or(() -> awaitingRegister(pool, bound));
    }

    /** HAMi's plugin may advertise its slots before it lists the cards. Its pod is on the node before either. */
    private Optional<Disagreement> awaitingRegister(Pool pool, Collection<PodInfo> bound) {
        if (!declared.type().equals("NVIDIA") || !pool.resource().equals(declared.wholeCards())) {
            return Optional.empty();
        }
        return bound.stream()
                .map(PodInfo::facts)
                .filter(HamiVendor::runsNvidiaPlugin)
                .findFirst()
                .map(pod -> new Disagreement(
                        "HAMi's plugin is on the node, and has yet to write " + declared.register(),
                        "if that lasts, see its log, or keep it off the node",
                        pod.ref() + " runs it"));
    }

    /** As HAMi's chart labels it. */
    private static boolean runsNvidiaPlugin(PodFacts pod) {
        Controller owner = pod.controller();
        return owner != null
                && owner.kind().equals("DaemonSet")
                && "hami-device-plugin".equals(pod.labels().get("app.kubernetes.io/component"));
    }

    /** The plugin's annotations may have come with a copied manifest, so the record decides where there is one. */
    private boolean servedByHami(PodFacts pod, String resource) {
        if (DeviceAnnotation.isErased(pod.annotation(declared.allocated()))) {
            return false;
        }
        try {
            return AllocationRecord.read(pod.annotation(AllocationRecord.KEY), pod.uid()).stream()
                    .anyMatch(grant -> grant.resource().equals(resource));
        } catch (BadInput noRecordOfItsOwn) {
            return pod.annotation(HamiHandOff.NODE).equals(pod.node());
        }
    }

    /** The registered devices of one resource by id; empty when the node has no readable list. */
    Map<String, RegisteredDevice> registered(NodeFacts node, String resource) {
        return nodes.devices(node, resource).stream().collect(Collectors.toMap(RegisteredDevice::id, device -> device));
    }

    @Override
    public List<Need> needs(PodFacts pod, Consumer<String> faults) {
        return HamiPods.needs(declared, pod, faults);
    }

    @Override
    public HandOff handOff() {
        return handOff;
    }
}
