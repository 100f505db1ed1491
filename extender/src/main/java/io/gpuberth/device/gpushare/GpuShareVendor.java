package io.gpuberth.device.gpushare;

import io.gpuberth.device.ContainerLimits;
import io.gpuberth.device.HandOff;
import io.gpuberth.device.Hook.HandOffHook;
import io.gpuberth.device.Hook.OverlapHook;
import io.gpuberth.device.Hook.RenumberingHook;
import io.gpuberth.device.Hook.WatchHook;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Pools;
import io.gpuberth.device.Vendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Selector;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.InventoryHook;
import io.gpuberth.report.doctor.OtherSchedulerHook;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The plugin publishes only a node's totals, so a card is its index and all are taken to be the same size. */
public final class GpuShareVendor
        implements Vendor, InventoryHook, WatchHook, HandOffHook, OverlapHook, RenumberingHook, OtherSchedulerHook {

    public static final String MEMORY = "aliyun.com/gpu-mem";
    static final String CARDS = "aliyun.com/gpu-count";

    private static final String CORES = "aliyun.com/gpu-core.percentage";
    private static final String MODE = "ack.node.gpu.schedule";
    private static final WatchSource UNHEALTHY = WatchSource.configMaps("kube-system", "unhealthy-gpu-", false);
    /** No card has this many GiB, and none that is shared has so few MiB. */
    private static final long SURELY_MIB = 1_024;

    private final HandOff handOff = new GpuShareHandOff();
    private final List<Object> hookProviders = List.of(this, new CardCountCheck());
    private final Predicate<String> isNvidiaResource;

    /** The cards are NVIDIA's, so it must know the resource names under which other plugins hand those out. */
    public GpuShareVendor(Predicate<String> isNvidiaResource) {
        this.isNvidiaResource = isNvidiaResource;
    }

    @Override
    public String name() {
        return "gpushare";
    }

    @Override
    public OtherScheduler otherScheduler() {
        return new OtherScheduler("the gpushare extender", "gpushare-schd-extender");
    }

    @Override
    public List<ManagedResource> resources() {
        // The count is managed only so that a pod which asks for nothing else reaches Berth, and is refused.
        return List.of(ManagedResource.advertised(MEMORY), ManagedResource.advertised(CARDS));
    }

    @Override
    public Set<String> annotationPrefixes() {
        return Set.of("ALIYUN_COM_GPU_MEM_", GpuShareHandOff.MANAGED_ALLOCATION);
    }

    @Override
    public List<WatchSource> sources(WatchedObjects watchedObjects) {
        return List.of(UNHEALTHY);
    }

    @Override
    public List<Object> hookProviders() {
        return hookProviders;
    }

    @Override
    public HandOff handOff() {
        return handOff;
    }

    @Override
    public List<Pool> pools(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        long total = node.capacity(MEMORY);
        long cards = node.capacity(CARDS);
        if (total == 0) {
            return List.of();
        }
        if (cards == 0 || cards > total || cards > Limits.DEVICES_PER_NODE || total > Integer.MAX_VALUE) {
            String fault = cards > Limits.DEVICES_PER_NODE
                    ? Pools.tooMany(MEMORY)
                    : "the node's " + CARDS + " is missing, or does not go with its " + MEMORY;
            faults.accept(fault);
            return List.of(Pools.unreadable(MEMORY, plugin(1, 1), fault));
        }
        long size = total / cards;
        String mode = node.label(MODE).isEmpty() ? "share" : node.label(MODE).toLowerCase(Locale.ROOT);
        Load capacity = new Load(Load.UNLIMITED_SLOTS, size, 0);
        List<Device> devices = IntStream.range(0, (int) cards)
                .mapToObj(card -> new Device(Integer.toString(card), "", mode, 0, capacity, Device.Status.OPEN))
                .toList();
        Pool pool = Pools.whileAlive(Pool.idle(MEMORY, plugin(size, cards), devices), node);
        Pool marked = watchedObjects
                .get(UNHEALTHY.kind(), UNHEALTHY.namespace(), UNHEALTHY.namePrefix() + node.name())
                .map(configMap -> withoutUnhealthy(pool, configMap, faults))
                .orElse(pool);
        return List.of(
                marked.closed() != null
                        ? marked
                        : CardCountCheck.check(node, marked)
                                .map(disagreement -> disagreement.close(marked, faults))
                                .orElse(marked));
    }

    @Override
    public Overlap overlap(Pool pool, String resource) {
        return !resource.equals(MEMORY) && isNvidiaResource.test(resource) ? Overlap.CLOSE_WHEN_OFFERED : Overlap.NONE;
    }

    /** The cards behind a lost one move up, so a pod beyond the end is on the lost card or on what is now the last. */
    @Override
    public Device renumbered(String id, Pool pool) {
        return pool.devices().get(pool.devices().size() - 1);
    }

    @Override
    public Stream<Finding> checkNode(NodeView node) {
        return InventoryHook.missingPlugin(this, node, "gpushare=true");
    }

    @Override
    public List<Need> needs(PodFacts pod, Consumer<String> faults) {
        List<Ask> asks = new ArrayList<>();
        for (PodSpec.Container container : pod.spec().containers()) {
            long memory = ContainerLimits.memory(container, MEMORY, GpuShareVendor::inPluginUnits, faults);
            if (memory > 0) {
                asks.add(new Ask(container.name(), container.lifetime(), 1, memory, 0, 0));
            }
            if (ContainerLimits.asks(container, CARDS)) {
                faults.accept(
                        CARDS + " only tells how many cards a node has, and the plugin gives none for it; ask for "
                                + MEMORY + " alone");
            }
            if (container.limits().containsKey(CORES)) {
                faults.accept(CORES + " needs Alibaba's managed isolation, which the open plugin lacks; ask for "
                        + MEMORY + " alone");
            }
        }
        if (asks.isEmpty()) {
            return List.of();
        }
        if (!pod.labels().getOrDefault(CARDS, "1").equals("1")) {
            faults.accept("the label " + CARDS
                    + " asks for several cards, and the open plugin gives a pod one card; remove the label");
        }
        return List.of(new Need(MEMORY, List.copyOf(asks), Selector.ANY));
    }

    private static Plugin plugin(long cardSize, long cards) {
        long unit = cardSize > SURELY_MIB ? Plugin.MIB : Plugin.GIB;
        return cards == 1
                ? Plugin.of(unit, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING)
                : Plugin.of(unit, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING, Plugin.Trait.ONE_CONTAINER);
    }

    private static Pool withoutUnhealthy(Pool pool, JsonNode configMap, Consumer<String> faults) {
        String where = "ConfigMap " + ObjectRef.of("ConfigMap", configMap).key() + ", key gpus";
        try {
            Set<String> unhealthy =
                    CardList.parse(Json.text(configMap.path("data").path("gpus")));
            if (!configMap.path("data").isEmpty() && !configMap.path("data").has("gpus")) {
                throw new BadInput("missing, although the ConfigMap has other keys");
            }
            if (unhealthy.stream().anyMatch(card -> pool.indexOf(card) < 0)) {
                faults.accept(where + ": names a card that the node lacks; its cards are 0 to "
                        + (pool.devices().size() - 1));
            }
            return pool.withDevices(card -> unhealthy.contains(card.id()) ? card.with(Device.Status.UNHEALTHY) : card);
        } catch (BadInput e) {
            // Someone meant to close a card, and there is no telling which.
            faults.accept(e.in(where).getMessage());
            return pool.closedBy(
                    Refusal.never(Reason.BAD_INVENTORY, MEMORY, "the node's unhealthy-gpu ConfigMap cannot be read")
                            .withAdvice("see the node's Events"));
        }
    }

    private static String inPluginUnits(long bytes) {
        return "it counts the plugin's units, so write " + ContainerLimits.inUnits(bytes, Plugin.GIB) + ", or "
                + ContainerLimits.inUnits(bytes, Plugin.MIB) + " where the plugin runs with --memory-unit=MiB";
    }
}
