package io.gpuberth.device.amd;

import io.gpuberth.device.ContainerLimits;
import io.gpuberth.device.Hook;
import io.gpuberth.device.Hook.OverlapHook;
import io.gpuberth.device.Hook.OverlapHook.Overlap;
import io.gpuberth.device.Hook.RecheckHook;
import io.gpuberth.device.Hook.WatchHook;
import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Pools;
import io.gpuberth.device.Vendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.Selector;
import io.gpuberth.model.amd.Advertised;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.GpuModel;
import io.gpuberth.model.amd.Layout;
import io.gpuberth.model.amd.Mode;
import io.gpuberth.model.amd.Partition;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.InventoryHook;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The kubelet picks the device, so all that can be chosen is a node, by the partitions that it has. */
public final class AmdVendor implements Vendor, InventoryHook, WatchHook, OverlapHook, RecheckHook {
    public static final String NAME = "amd";

    private static final Plugin PLUGIN = Plugin.of(Plugin.MIB, Plugin.Trait.PARTITIONED);
    /** Those whose resource names Berth manages under the plugin's {@code mixed} naming. */
    private static final List<Mode> MANAGED_MODES = Mode.all().stream()
            .filter(mode -> mode.compute() != Mode.Compute.TPX)
            .toList();

    private static final Map<String, Mode> NAMED =
            MANAGED_MODES.stream().collect(Collectors.toUnmodifiableMap(AmdKeys::resource, mode -> mode));
    static final List<String> RESOURCES = Stream.concat(
                    Stream.of(AmdKeys.GPU), MANAGED_MODES.stream().map(AmdKeys::resource))
            .toList();
    private static final Set<String> HAMI_SHARES = Set.of("amd.com/gpumem", "amd.com/gpucores");
    private static final Pattern VRAM = Pattern.compile("(\\d{1,5})G");
    private static final Pattern VRAM_COUNT = Pattern.compile(Pattern.quote(AmdKeys.VRAM + ".") + VRAM.pattern());

    private final GpuModels models;
    private final ProfileFinder finder;

    /** The models are the settings file's section; the ConfigMap is for nodes that no DeviceConfig covers. */
    public AmdVendor(JsonNode models, Optional<ObjectRef> configMap) {
        this.models = new GpuModels(models);
        this.finder = new ProfileFinder(configMap);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<ManagedResource> resources() {
        return RESOURCES.stream().map(ManagedResource::advertised).toList();
    }

    @Override
    public List<Object> hookProviders() {
        return List.of(this, new AmdReports(this), new PartitionCheck(this), (Hook.KeyHook) AmdKeys::ownKeys);
    }

    /** A repartition may begin on any AMD node. */
    @Override
    public boolean mayCloseDuringBind(Pool pool) {
        return true;
    }

    @Override
    public Set<String> annotationPrefixes() {
        return Set.of("amd.com/use-", "amd.com/nouse-", "gpuberth.io/", AmdKeys.HAMI_REGISTER);
    }

    @Override
    public List<WatchSource> sources(WatchedObjects watchedObjects) {
        return finder.sources(watchedObjects);
    }

    public Optional<Profiles> profiles(NodeFacts node, WatchedObjects watchedObjects) {
        return finder.find(node, watchedObjects);
    }

    /** The ConfigMaps in which the node's profiles are looked for. */
    public List<ObjectRef> places(NodeFacts node, WatchedObjects watchedObjects) {
        return finder.places(node, watchedObjects);
    }

    /** Empty for a node without AMD GPUs. */
    public Optional<AmdNode> read(NodeFacts node, WatchedObjects watchedObjects) {
        return read(node, watchedObjects, fault -> {});
    }

    public Optional<AmdNode> read(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        if (RESOURCES.stream().noneMatch(node.capacity()::containsKey)
                && Stream.of(AmdKeys.DEVICE_ID, AmdKeys.PROFILE, AmdKeys.REPARTITIONING)
                        .noneMatch(node.labels()::containsKey)) {
            return Optional.empty();
        }
        State obstacle = node.annotation(AmdKeys.HAMI_REGISTER).isEmpty() ? null : State.UNSUPPORTED;
        Run run = null;
        try {
            run = node.annotation(AmdKeys.RUN).isEmpty() ? null : RunRecord.read(node.annotation(AmdKeys.RUN));
        } catch (BadInput e) {
            faults.accept(e.in("annotation " + AmdKeys.RUN).getMessage());
            obstacle = State.UNREADABLE;
        }
        return Optional.of(new AmdNode(
                node.name(),
                models.of(node).orElse(null),
                dcm(node, watchedObjects, faults),
                labeller(node),
                advertised(node),
                node.taints().stream().anyMatch(AmdVendor::isDcmTaint),
                run,
                obstacle));
    }

    public static boolean isDcmTaint(NodeTaint taint) {
        return taint.key().equals(AmdKeys.DCM_TAINT.key()) && taint.effect().equals(AmdKeys.DCM_TAINT.effect());
    }

    @Override
    public List<Pool> pools(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        AmdNode amd = read(node, watchedObjects, faults).orElse(null);
        if (amd == null) {
            return List.of();
        }
        State state = amd.state();
        if (state == State.MISMATCH
                && !amd.advertised().isEmpty()
                && (amd.run() == null || !amd.run().step().isActive())) {
            faults.accept("the device plugin advertises " + amd.advertised() + ", which is not what the profile "
                    + Text.quote(amd.profileName()) + " implies; restart the plugin, or see berth partition list");
        }
        List<Pool> pools = new ArrayList<>();
        for (String resource : RESOURCES) {
            // A name stays on the node, at 0, after its plugin has gone.
            if (node.capacity(resource) > 0
                    || (state != State.READY && node.capacity().containsKey(resource))) {
                Mode mode = NAMED.get(resource);
                Pool pool = pool(node, amd, resource, mode == null ? amd.plainPartition() : amd.partition(mode));
                pools.add(state == State.READY ? pool : pool.closedBy(whyClosed(state, resource)));
            }
        }
        return pools;
    }

    /** One plugin names all its GPUs plainly or all by mode, and only HAMi's fork serves a share. */
    @Override
    public Overlap overlap(Pool pool, String resource) {
        boolean otherNaming =
                pool.resource().equals(AmdKeys.GPU) ? NAMED.containsKey(resource) : resource.equals(AmdKeys.GPU);
        return otherNaming || HAMI_SHARES.contains(resource) ? Overlap.CLOSE_WHEN_OFFERED : Overlap.NONE;
    }

    /** The idle pools that the node would have under the profile. */
    public List<Pool> poolsUnder(Profile profile, NodeFacts node, AmdNode amd) {
        GpuModel model = amd.model();
        if (model == null) {
            return List.of();
        }
        Layout layout = profile.layout(amd.gpus());
        // While the plugin is away, its names are all that shows its strategy.
        boolean mixed = amd.advertised().isEmpty()
                ? NAMED.keySet().stream().anyMatch(node.capacity()::containsKey)
                : amd.usesMixedNaming();
        Advertised expected = layout.expected(model, mixed);
        List<Pool> pools = new ArrayList<>();
        for (Mode mode : new TreeSet<>(layout.gpus().keySet())) {
            String resource = mixed ? AmdKeys.resource(mode) : AmdKeys.GPU;
            Map<String, Long> count = Map.of(resource, (long) expected.named().getOrDefault(mode, expected.plain()));
            NodeFacts after = new NodeFacts(
                    node.name(), node.uid(), 0, node.labels(), Map.of(), count, count, List.of(), false, true, "");
            pools.add(pool(after, amd, resource, amd.partitionUnder(mode)));
        }
        return pools;
    }

    @Override
    public Stream<Finding> checkNode(NodeView node) {
        return InventoryHook.missingPlugin(this, node, "feature.node.kubernetes.io/amd-gpu=true");
    }

    @Override
    public List<Need> needs(PodFacts pod, Consumer<String> faults) {
        List<String> asked = pod.spec().extendedResources().stream()
                .filter(resource -> resource.equals(AmdKeys.GPU) || NAMED.containsKey(resource))
                .toList();
        List<Need> needs = new ArrayList<>();
        for (String resource : asked) {
            ContainerLimits.wholeDevices(pod, resource, Selector.ANY, faults)
                    .ifPresent(need -> needs.add(need.with(selector(pod, faults))));
        }
        return needs;
    }

    private static Selector selector(PodFacts pod, Consumer<String> faults) {
        Set<String> modes = new HashSet<>();
        for (String word : Text.list(pod.annotation(AmdKeys.PARTITION))) {
            String wanted = Mode.normalized(word);
            if (Mode.all().stream().noneMatch(mode -> ("_" + mode.label() + "_").contains("_" + wanted + "_"))) {
                faults.accept("annotation " + AmdKeys.PARTITION + ": " + Text.quote(word)
                        + " is not SPX, DPX, TPX, QPX or CPX, NPS1, NPS2 or NPS4, or a pair such as CPX_NPS4");
            }
            modes.add(wanted);
        }
        return Selector.ANY
                .withModes(modes)
                .withIds(
                        Text.list(pod.annotation("amd.com/use-gpu-uuid")),
                        Text.list(pod.annotation("amd.com/nouse-gpu-uuid")))
                .withTypes(
                        Text.list(pod.annotation("amd.com/use-gputype")),
                        Text.list(pod.annotation("amd.com/nouse-gputype")));
    }

    private AmdNode.Dcm dcm(NodeFacts node, WatchedObjects watchedObjects, Consumer<String> faults) {
        String name = node.label(AmdKeys.PROFILE);
        Profiles profiles =
                name.isEmpty() ? null : profiles(node, watchedObjects).orElse(null);
        Profile profile = profiles == null ? null : profiles.byName().get(name);
        if (profiles != null && !profiles.fault().isEmpty()) {
            faults.accept(profiles.fault());
        } else if (profiles != null && (profile == null || !profile.defects().isEmpty())) {
            faults.accept("the profile " + Text.quote(name) + " of ConfigMap "
                    + profiles.configMap().key()
                    + (profile == null
                            ? " does not exist"
                            : " is faulty: " + profile.defects().get(0)));
        }
        AmdNode.Verdict verdict = switch (node.label(AmdKeys.PROFILE_STATE)) {
            case "success" -> AmdNode.Verdict.SUCCESS;
            case "failure" -> AmdNode.Verdict.FAILURE;
            case "in-progress" -> AmdNode.Verdict.IN_PROGRESS;
            default -> AmdNode.Verdict.NONE;
        };
        return new AmdNode.Dcm(name, profile, verdict);
    }

    /** Where sizes differ, the labeller writes a count for each, as in {@code amd.com/gpu.vram.24G=16}. */
    private static AmdNode.Labeller labeller(NodeFacts node) {
        Map<Integer, Integer> devicesByGib = new HashMap<>();
        node.labels().forEach((key, count) -> {
            Matcher size = VRAM_COUNT.matcher(key);
            if (size.matches() && count.matches("\\d{1,5}")) {
                devicesByGib.put(Integer.parseInt(size.group(1)), Integer.parseInt(count));
            }
        });
        Matcher vram = VRAM.matcher(node.label(AmdKeys.VRAM));
        return new AmdNode.Labeller(
                Mode.named(node.label(AmdKeys.MODE)).orElse(null),
                vram.matches() ? Integer.parseInt(vram.group(1)) : 0,
                Map.copyOf(devicesByGib));
    }

    private static Advertised advertised(NodeFacts node) {
        Map<Mode, Integer> named = new HashMap<>();
        for (Mode mode : Mode.all()) {
            int count = count(node, AmdKeys.resource(mode));
            if (count > 0) {
                named.put(mode, count);
            }
        }
        return new Advertised(count(node, AmdKeys.GPU), Map.copyOf(named));
    }

    /** Capacity counts unhealthy devices too, but outlives the plugin by minutes. */
    private static int count(NodeFacts node, String resource) {
        long allocatable = node.allocatable(resource);
        return allocatable == 0
                ? 0
                : (int) Math.min(Math.max(allocatable, node.capacity(resource)), Limits.DEVICES_PER_NODE + 1);
    }

    private static Pool pool(NodeFacts node, AmdNode amd, String resource, Partition partition) {
        GpuModel model = amd.model();
        String product = node.label(AmdKeys.PRODUCT);
        String type = product.isEmpty() && model != null ? model.name() : product;
        return Pools.anonymous(node, resource, PLUGIN, type, partition.mode(), new Load(1, partition.memoryMib(), 0));
    }

    static Refusal whyClosed(State state, String resource) {
        return switch (state) {
            case UNSUPPORTED ->
                Refusal.never(
                                Reason.UNSUPPORTED_MODE,
                                resource,
                                "the node runs HAMi's fork of AMD's device plugin (" + AmdKeys.HAMI_REGISTER
                                        + "), whose hand-off Berth does not speak")
                        .withAdvice("run AMD's own plugin and remove that annotation");
            case UNREADABLE ->
                Refusal.never(Reason.BAD_INVENTORY, resource, "the node's record of a repartition cannot be read")
                        .withAdvice("see the node's Events");
            case FAILED ->
                Refusal.never(Reason.FENCED, resource, "the node's last change of partition profile failed")
                        .withAdvice("see berth partition list");
            case MISMATCH ->
                Refusal.never(
                                Reason.FENCED,
                                resource,
                                "the node's partition profile and its advertised devices disagree")
                        .withAdvice("restart its device plugin");
            case REPARTITIONING, READY ->
                Refusal.never(Reason.FENCED, resource, "the node is being repartitioned to another profile");
        };
    }
}
