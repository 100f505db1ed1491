package io.gpuberth.model.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import io.gpuberth.model.Strategy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class NodeCostsTest {
    private static final List<String> RESOURCES = List.of("example.com/gpu", "example.com/other");

    @Property(seed = "1", tries = 150)
    void everyPodCostsWhatTheSearchWouldFind(@ForAll long seed) {
        Random random = new Random(seed);
        List<NodeState> nodes = Stream.generate(() -> node(random)).limit(10).toList();
        List<Demand> pods = Stream.generate(() -> pod(random)).limit(30).toList();
        Census census = new Census();
        nodes.forEach(node -> census.replaceNode(null, node));
        pods.forEach(census::addPod);
        Policies policies = new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE, census.mix());

        for (NodeState node : nodes) {
            NodeCosts costs = new NodeCosts(policies, node);
            for (Demand pod : pods) {
                assertThat(costs.of(pod)).as("%s on %s", pod, node).isCloseTo(policies.cost(node, pod), within(1e-7));
            }
        }
    }

    private static NodeState node(Random random) {
        List<Pool> pools = RESOURCES.stream()
                .limit(1 + random.nextInt(2))
                .map(resource -> pool(resource, random))
                .toList();
        Strategy own = random.nextInt(8) == 0 ? Strategy.SPREAD : null;
        return new NodeState(pools, new Host(32_000, 1L << 37), new Host(random.nextInt(32_000), 1L << 33), own);
    }

    private static Pool pool(String resource, Random random) {
        Plugin plugin = random.nextInt(5) == 0
                ? Plugin.of(Plugin.GIB, Plugin.Trait.PARTITIONED)
                : Plugin.of(Plugin.GIB, Plugin.Trait.STEERABLE, Plugin.Trait.SHARING);
        List<Device> devices = new ArrayList<>();
        List<Load> loads = new ArrayList<>();
        for (int at = random.nextInt(7); at > 0; at--) {
            boolean large = random.nextInt(3) == 0;
            Device.Status status = random.nextInt(8) == 0 ? Device.Status.UNHEALTHY : Device.Status.OPEN;
            devices.add(new Device(
                    "d" + at,
                    large ? "large" : "small",
                    "",
                    random.nextInt(2),
                    new Load(4, large ? 80 : 40, 100),
                    status));
            loads.add(
                    random.nextBoolean()
                            ? Load.NONE
                            : new Load(1 + random.nextInt(4), 5L * random.nextInt(10), 25 * random.nextInt(5)));
        }
        return Pool.idle(resource, plugin, devices)
                .withLoads(loads)
                .withUnlocated(random.nextInt(8) == 0 ? new Load(1, 10, 0) : Load.NONE);
    }

    private static Demand pod(Random random) {
        int count = random.nextInt(8) == 0 ? 2 : 1;
        Ask ask = random.nextInt(4) == 0
                ? new Ask("main", Lifetime.APP, count, 0, 50 * (1 + random.nextInt(2)), 0)
                : new Ask("main", Lifetime.APP, count, 1 + random.nextInt(45), 0, 10 * random.nextInt(6));
        Selector selector = switch (random.nextInt(8)) {
            case 0 -> Selector.ANY.withIds(Set.of(), Set.of("d1", "d3"));
            case 1 -> Selector.ANY.withTypes(Set.of("large"), Set.of());
            case 3 -> Selector.ANY.withTypes(Set.of("large", "mall"), Set.of());
            case 2 -> Selector.ANY.withUnusedOnly(true);
            default -> Selector.ANY;
        };
        Need need = new Need(RESOURCES.get(random.nextInt(2)), List.of(ask), selector);
        return new Demand(
                List.of(need),
                new Host(1_000L * random.nextInt(8), 1L << 32),
                new Preference(null, null, random.nextInt(8) == 0, false));
    }
}
