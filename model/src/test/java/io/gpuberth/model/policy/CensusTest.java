package io.gpuberth.model.policy;

import static io.gpuberth.model.policy.Packing.host;
import static io.gpuberth.model.policy.Packing.needing;
import static io.gpuberth.model.policy.Packing.node;
import static io.gpuberth.model.policy.Packing.only;
import static io.gpuberth.model.policy.Packing.share;
import static io.gpuberth.model.policy.Packing.whole;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Strategy;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CensusTest {
    private static final List<NodeState> NODES = List.of(node("t4", 0, 35), node("a100", 60, 0, 0, 0), node("a10", 10));

    @ParameterizedTest
    @ValueSource(ints = {5, 200, 3000})
    void theSamePodsGiveTheSameCostsHoweverTheyCame(int count) {
        Random random = new Random(count);
        List<Demand> staying =
                Stream.generate(() -> anyPod(random)).limit(count).collect(Collectors.toList());
        List<Demand> passing = Stream.generate(() -> anyPod(random)).limit(50).toList();
        Census fresh = census();
        staying.forEach(fresh::addPod);

        Census veteran = census();
        passing.forEach(veteran::addPod);
        veteran.addDevices(node("h100", 0, 0).pools().get(0));
        Collections.shuffle(staying, random);
        staying.forEach(veteran::addPod);
        assertThat(costs(veteran.mix())).isNotEqualTo(costs(fresh.mix()));
        veteran.removeDevices(node("h100", 0, 0).pools().get(0));
        passing.forEach(veteran::removePod);

        assertThat(costs(veteran.mix())).isEqualTo(costs(fresh.mix()));
    }

    @Test
    void theMixSeldomChangesAsAClusterFills() {
        Random random = new Random(1);
        Census census = census();
        Set<Mix> mixes = new HashSet<>();
        for (int pod = 0; pod < 5000; pod++) {
            census.addPod(share(10 + 10 * random.nextInt(7)));
            if (pod >= 1000) {
                mixes.add(census.mix());
            }
        }

        assertThat(mixes).hasSizeBetween(2, 40);
    }

    @Test
    void podsWithoutDevicesLeaveTheMixAlone() {
        Census census = census();
        Mix before = census.mix();

        census.addPod(Packing.cpuOnly(host(4, 4)));

        assertThat(census.mix()).isSameAs(before);
    }

    @Test
    void anAbsurdPodLeavesCostsFinite() {
        Census census = census();
        Ask absurd = new Ask("main", Lifetime.APP, Integer.MAX_VALUE, Long.MAX_VALUE, 0, Integer.MAX_VALUE);
        census.addPod(needing(Packing.pod(absurd), new Host(Long.MAX_VALUE, Long.MAX_VALUE)));
        census.addPod(share(40));

        assertThat(costs(census.mix())).allMatch(Double::isFinite);
    }

    @Test
    void onlyTheCommonestThingsAreReported() {
        RoundedCounter<String> tally = new RoundedCounter<>(2, 2);
        Map.of("common", 100, "rare", 5, "as rare", 4).forEach(tally::add);

        assertThat(tally.rounded()).isEqualTo(Map.of("common", 96L));
    }

    private static Census census() {
        Census census = new Census();
        NODES.forEach(node -> node.pools().forEach(census::addDevices));
        return census;
    }

    private static Demand anyPod(Random random) {
        Demand pod = random.nextInt(4) == 0 ? whole(1 << random.nextInt(3)) : share(1 + random.nextInt(99));
        Demand limited = random.nextInt(3) == 0 ? only(random.nextBoolean() ? "t4" : "a10", pod) : pod;
        return needing(limited, host(random.nextInt(16), random.nextInt(64)));
    }

    private static List<Double> costs(Mix mix) {
        Policies policies = new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE, mix);
        return NODES.stream()
                .flatMap(node ->
                        Stream.of(15, 40, 70).map(size -> policies.cost(node, needing(share(size), host(8, 8)))))
                .toList();
    }
}
