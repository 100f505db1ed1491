package io.gpuberth.model.policy;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Links;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Builders for nodes and pods. A shared card has 100 units of memory unless a test says otherwise. */
public final class Packing {
    public static final String GPU = "example.com/gpu";
    public static final Plugin SHARING = Plugin.of(Plugin.GIB, Plugin.Trait.SHARING, Plugin.Trait.STEERABLE);
    public static final Load CARD = new Load(Load.UNLIMITED_SLOTS, 100, 0);

    private Packing() {}

    /** One card for each amount in use. */
    public static NodeState node(int... used) {
        return node("t4", used);
    }

    public static NodeState node(String type, int... used) {
        return node(
                SHARING,
                type,
                CARD,
                Arrays.stream(used)
                        .mapToObj(each -> each == 0 ? Load.NONE : new Load(1, each, 0))
                        .toArray(Load[]::new));
    }

    public static NodeState node(Plugin plugin, String type, Load capacity, Load... used) {
        List<Device> devices = IntStream.range(0, used.length)
                .mapToObj(i -> new Device(Integer.toString(i), type, "", 0, capacity, Device.Status.OPEN))
                .toList();
        Pool pool = new Pool(GPU, plugin, devices, Links.UNKNOWN, List.of(used), Load.NONE, null);
        return new NodeState(List.of(pool), host(64, 256), Host.NONE, null);
    }

    public static NodeState having(NodeState node, Host free) {
        return new NodeState(
                node.pools(), node.allocatable(), node.allocatable().minus(free), null);
    }

    public static Host host(int cpus, int gib) {
        return new Host(cpus * 1000L, gib * Plugin.GIB);
    }

    public static Demand share(int memory) {
        return pod(new Ask("main", Lifetime.APP, 1, memory, 0, 0));
    }

    public static Demand whole(int count) {
        return pod(Ask.whole("main", Lifetime.APP, count));
    }

    public static Demand pod(Ask ask) {
        return new Demand(List.of(new Need(GPU, List.of(ask), Selector.ANY)), Host.NONE, Preference.NONE);
    }

    public static Demand cpuOnly(Host host) {
        return new Demand(List.of(), host, Preference.NONE);
    }

    public static Demand needing(Demand pod, Host host) {
        return new Demand(pod.needs(), host, pod.preference());
    }

    public static Demand only(String type, Demand pod) {
        Need need = pod.needs().get(0).with(Selector.ANY.withTypes(Set.of(type), Set.of()));
        return new Demand(List.of(need), pod.host(), pod.preference());
    }

    /** The mix of these nodes with 64 of each pod. */
    public static Mix mix(List<NodeState> nodes, List<Demand> pods) {
        Census census = new Census();
        nodes.forEach(node -> node.pools().forEach(census::addDevices));
        pods.forEach(pod -> Collections.nCopies(64, pod).forEach(census::addPod));
        return census.mix();
    }
}
