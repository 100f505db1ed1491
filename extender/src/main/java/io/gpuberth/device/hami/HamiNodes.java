package io.gpuberth.device.hami;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.gpuberth.device.Disagreement;
import io.gpuberth.device.Hook;
import io.gpuberth.device.Hook.CardIndexHook;
import io.gpuberth.device.Hook.RecallHook;
import io.gpuberth.device.Hook.RecallHook.Recollection;
import io.gpuberth.device.Pools;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A node's annotations as pools. */
final class HamiNodes implements RecallHook, CardIndexHook, Hook.ReplicaHook {
    private static final Plugin HAMI = Plugin.of(Plugin.MIB, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING);
    private static final Plugin WHOLE = Plugin.of(Plugin.MIB, Plugin.Trait.STEERABLE);

    private final Declaration declared;
    private final KeptInventory inventory;
    /** A node is written far more often than its devices change. */
    private final LoadingCache<String, List<RegisteredDevice>> registers = Caffeine.newBuilder()
            .maximumWeight(8 << 20)
            .weigher((String text, List<RegisteredDevice> devices) -> text.length())
            .executor(Runnable::run)
            .build(Register::parse);

    HamiNodes(Declaration declared) {
        this.declared = declared;
        this.inventory = new KeptInventory(declared);
    }

    List<Pool> pools(NodeFacts node, Consumer<String> faults) {
        List<String> advertised = declared.splits().values().stream()
                .filter(node.capacity()::containsKey)
                .toList();
        if (!node.annotations().containsKey(declared.register())) {
            return advertised.stream()
                    .filter(resource -> node.capacity(resource) > 0)
                    .map(resource -> unregistered(node, resource))
                    .toList();
        }
        try {
            Map<String, List<RegisteredDevice>> lists = inventory.known(node, published(node));
            return declared.splits().values().stream()
                    .filter(resource -> lists.containsKey(resource) || node.capacity(resource) > 0)
                    .map(resource -> pool(node, resource, lists.getOrDefault(resource, List.of()), faults))
                    .toList();
        } catch (BadInput e) {
            faults.accept(e.in("annotation " + declared.register()).getMessage());
            String sentence = "the node's annotation " + declared.register() + " cannot be read";
            return advertised.stream()
                    .map(resource -> Pools.unreadable(resource, plugin(), sentence, "see the node's Events"))
                    .toList();
        }
    }

    @Override
    public Recollection recall(NodeFacts node, Map<String, String> seenBefore) {
        if (declared.splits().size() == 1 || !node.annotations().containsKey(declared.register())) {
            return Recollection.NONE;
        }
        try {
            return inventory.recall(node, published(node), seenBefore);
        } catch (BadInput reportedByPools) {
            return new Recollection(seenBefore, Map.of());
        }
    }

    @Override
    public long cardsBehind(NodeFacts node, Pool pool) {
        return new OwnPlugin(declared, node).cardsBehind(pool.resource());
    }

    /** The oldest syntax has no indexes, and reads as 0 for every card. */
    @Override
    public Map<String, Integer> cardIndexes(NodeFacts node, Pool pool) {
        List<RegisteredDevice> devices = devices(node, pool.resource());
        boolean indexed = declared.splits().size() > 1
                || devices.size() == 1
                || devices.stream().anyMatch(device -> device.index() > 0);
        return indexed
                ? devices.stream().collect(Collectors.toMap(RegisteredDevice::id, RegisteredDevice::index))
                : Map.of();
    }

    List<RegisteredDevice> devices(NodeFacts node, String resource) {
        try {
            return inventory.known(node, published(node)).getOrDefault(resource, List.of());
        } catch (BadInput reportedByPools) {
            return List.of();
        }
    }

    private List<RegisteredDevice> published(NodeFacts node) {
        return requireNonNull(registers.get(node.annotation(declared.register())));
    }

    private Pool pool(NodeFacts node, String resource, List<RegisteredDevice> devices, Consumer<String> faults) {
        if (devices.isEmpty()) {
            return awaitingList(resource);
        }
        if (devices.get(0).id().startsWith("/dev/vfio/")) {
            String sentence = "the node passes its cards through to Kata containers, which Berth does not support";
            faults.accept(sentence);
            return Pools.unreadable(resource, plugin(), sentence);
        }
        Pool pool = Pools.whileAlive(
                Pool.idle(resource, plugin(), devices.stream().map(this::device).toList()), node);
        if (pool.closed() == null && isRegisterLeftBehind(node, resource, devices)) {
            Refusal leftover = Refusal.never(
                            Reason.BAD_INVENTORY,
                            resource,
                            "the node advertises one " + resource + " per card although " + declared.register()
                                    + " lists several slots")
                    .withAdvice("if the vendor's own plugin runs there now, remove that annotation");
            faults.accept(RefusalMessages.of(leftover));
            return pool.closedBy(leftover);
        }
        Optional<Disagreement> disagreement = pool.closed() != null
                ? Optional.empty()
                : KubeletCountCheck.check(node, resource, devices).or(() -> claimedByOwnPlugin(node, resource));
        return disagreement.isPresent()
                ? disagreement.get().close(pool, faults)
                : withLinks(pool, node, devices, faults);
    }

    private Optional<Disagreement> claimedByOwnPlugin(NodeFacts node, String resource) {
        return declared.has(Declaration.Quirk.OWN_PLUGIN)
                ? new OwnPlugin(declared, node).claims(resource)
                : Optional.empty();
    }

    /** HAMi's plugin never removes its list, and the plugin that replaced it would give a shared pod a whole card. */
    private boolean isRegisterLeftBehind(NodeFacts node, String resource, List<RegisteredDevice> devices) {
        return declared.has(Declaration.Quirk.OWN_PLUGIN)
                && node.capacity(resource) == devices.size()
                && devices.stream().allMatch(device -> device.slots() > 1 && !device.inMigMode());
    }

    private Pool withLinks(Pool pool, NodeFacts node, List<RegisteredDevice> devices, Consumer<String> faults) {
        String links = node.annotation(declared.annotations().links());
        if (links.isBlank()) {
            return declared.has(Declaration.Quirk.DIES) ? pool.linkedBy(LinkScores.ofDies(devices)) : pool;
        }
        try {
            return pool.linkedBy(LinkScores.parse(links, pool));
        } catch (BadInput e) {
            faults.accept(e.in("annotation " + declared.annotations().links()).getMessage() + "; links are ignored");
            return pool;
        }
    }

    private Device device(RegisteredDevice device) {
        Device.Status status = device.inMigMode()
                ? Device.Status.UNSUPPORTED
                : device.healthy() ? Device.Status.OPEN : Device.Status.UNHEALTHY;
        // Where pods share a card by slots alone, none of them can count on its size.
        long memory = declared.shares().any() || device.slots() == 1 ? device.memory() : 0;
        int cores = declared.shares().cores().isEmpty() ? 0 : device.cores();
        // Any share of a card without a size would be written as 0 MiB, which sets no limit.
        boolean sizeless = device.memory() == 0 && !declared.shares().memory().isEmpty();
        boolean usualMode =
                device.mode().isEmpty() && !declared.annotations().mode().isEmpty();
        return new Device(
                device.id(),
                device.type(),
                usualMode ? RegisteredDevice.USUAL_MODE : device.mode(),
                device.numa(),
                new Load(sizeless ? Math.min(1, device.slots()) : device.slots(), memory, cores),
                status);
    }

    private Pool unregistered(NodeFacts node, String resource) {
        return declared.has(Declaration.Quirk.OWN_PLUGIN)
                ? new OwnPlugin(declared, node).pool(resource)
                : awaitingList(resource);
    }

    private Pool awaitingList(String resource) {
        return Pools.unreadable(
                resource,
                plugin(),
                "the node's plugin has not listed its " + resource + " devices in " + declared.register());
    }

    private Plugin plugin() {
        return declared.shares().any() ? HAMI : WHOLE;
    }
}
