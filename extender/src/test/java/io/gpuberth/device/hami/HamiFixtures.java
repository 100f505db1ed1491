package io.gpuberth.device.hami;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Outcome;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Policies;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The shipped vendors, and nodes and pods as they read them. */
final class HamiFixtures {
    static final String PERCENT = "nvidia.com/gpumem-percentage";
    static final String DCU = "hygon.com/dcunum";
    static final String VA = "vastaitech.com/va";
    static final Vendors VENDORS = new Vendors(Declarations.vendors(Json.MAPPER.missingNode()));

    private HamiFixtures() {}

    static NodeFixture nvidia(int advertised, String register) {
        return NodeFixture.plain("n").resource(Keys.NVIDIA, advertised).annotate(Keys.NVIDIA_REGISTER, json(register));
    }

    static NodeFixture hygon() {
        return NodeFixture.plain("n")
                .resource(DCU, 8)
                .annotate(
                        "hami.io/node-dcu-register",
                        "DCU-0,4,65520,100,DCU-K100_AI,0,true:DCU-1,4,32752,100,DCU-Z100L,0,true:");
    }

    /** One die for each card named, with the ids 0, 1 and so on. */
    static NodeFixture vastai(String... cards) {
        String register = IntStream.range(0, cards.length)
                .mapToObj(i ->
                        "{'id':'%d','index':%d,'count':1,'devmem':32768,'type':'VA16','health':true,'custominfo':{'DeviceStrategy':'die','AIC':'%s'}}"
                                .formatted(i, i, cards[i]))
                .collect(Collectors.joining(",", "[", "]"));
        return NodeFixture.plain("n").resource(VA, cards.length).annotate("hami.io/node-va-register", json(register));
    }

    static PodFixture share(int cards, int memory) {
        return PodFixture.pod("p", Keys.NVIDIA, cards).limit(Keys.NVIDIA_MEMORY, memory);
    }

    static NodeState state(NodeFixture node, List<String> faults) {
        return VENDORS.node(VENDORS.facts().node(node.build()), WatchedObjects.NONE, faults::add);
    }

    static NodeState state(NodeFixture node) {
        return state(node, new ArrayList<>());
    }

    static PodInfo known(PodFixture pod) {
        return VENDORS.pod(pod.build());
    }

    static Outcome place(NodeState node, PodFixture pod) {
        return new Policies(Strategy.BINPACK, Strategy.BINPACK)
                .place(node, known(pod).demand());
    }

    /** Lets rows write JSON with single quotes. */
    static String json(String text) {
        return text.replace('\'', '"');
    }
}
