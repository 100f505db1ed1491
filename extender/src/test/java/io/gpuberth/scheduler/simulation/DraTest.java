package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class DraTest extends Scripted {
    private static final String CLASS = """
        {kind: DeviceClass, metadata: {name: gpu.nvidia.com},
         spec: {extendedResourceName: nvidia.com/gpu, selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]}}
        """;

    private Instance replica;

    @BeforeEach
    void aDraNodeAHamiNodeAndOneWithAnotherDriver() {
        world.addNode(NodeFixture.nvidia("hami", 1, 16_000));
        world.addNode(NodeFixture.plain("network"));
        // HAMi's plugin ran here once.
        store.create(
                NodeFixture.nvidia("dra", 1, 16_000).resource(Keys.NVIDIA, 0).build());
        slice("dra", "gpu.nvidia.com");
        slice("network", "dra.net");
        replica = ready();
    }

    @Test
    void aClassThatArrivesLaterOpensTheNodeAndItsRemovalClosesIt() {
        JsonNode pod = add(PodFixture.pod("p", Keys.NVIDIA, 1));
        assertThat(passing(replica, pod, "dra", "hami", "network")).containsExactly("hami");

        JsonNode mapped = mapTheResource();
        assertThat(passing(replica, pod, "dra", "hami", "network")).containsExactly("dra", "hami");

        store.cluster.delete(Store.ref(mapped));
        time.run(100);
        assertThat(passing(replica, pod, "dra", "hami", "network")).containsExactly("hami");
    }

    @Test
    void sharesAndChoicesOfDevicesAreRefusedThere() {
        mapTheResource();

        assertThat(refusal(replica, add(nvidia("share", 1_000)), "dra")).contains("DRA driver", "whole devices only");
        assertThat(refusal(
                        replica,
                        add(PodFixture.pod("typed", Keys.NVIDIA, 1).annotate("nvidia.com/use-gputype", "A10")),
                        "dra"))
                .contains("DRA driver", "choice of devices");
    }

    @Test
    void aPodWithTheSchedulersClaimIsBoundWithNoHandOff() {
        mapTheResource();
        JsonNode pod = claimed("p");
        JsonNode node = store.node("dra").orElseThrow();

        assertThat(outcome(replica.bind(pod, "dra"))).isEmpty();
        time.run(5_000);

        assertThat(annotation(pod, "hami.io/vgpu-devices-allocated")).isEmpty();
        assertThat(Store.hasFinalizers(now(pod))).isFalse();
        assertThat(now(node)).isEqualTo(node);
        assertThat(outcome(replica.bind(claimed("second"), "dra"))).isEmpty();
    }

    @Test
    void aPodWithoutItIsNotBoundThere() {
        mapTheResource();

        assertThat(outcome(replica.bind(add(PodFixture.pod("p", Keys.NVIDIA, 1)), "dra")))
                .contains("no ResourceClaim");
    }

    @Test
    void aPluginThatTheWatchHasNotShownYetStopsTheBind() {
        mapTheResource();
        replica.connection.lag(WatchSource.NODES, 20_000);
        store.edit(
                store.node("dra").orElseThrow(),
                node -> node.withObject("/status/allocatable").put(Keys.NVIDIA, "10"));

        assertThat(outcome(replica.bind(claimed("p"), "dra"))).contains("taken over");
    }

    @Test
    void aCardThatAPluginGaveOutKeepsTheNodeClosed() {
        mapTheResource();
        add(PodFixture.pod("old", Keys.NVIDIA, 1).spec("nodeName", "dra"));
        time.run(100);

        assertThat(passing(replica, claimed("p"), "dra")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"100, 0", "200, 1"})
    void theQuotaMustCoverAllMembersOfAGroup(int cores, int nodes) {
        mapTheResource();
        apply(
                "{kind: ResourceQuota, metadata: {name: q, namespace: default}, spec: {hard: {limits.nvidia.com/gpucores: '%d'}}}"
                        .formatted(cores));
        JsonNode first = add(member("g0"));
        add(member("g1"));
        time.run(100);

        assertThat(passing(replica, first, "dra")).hasSize(nodes);
    }

    private static PodFixture member(String name) {
        return PodFixture.pod(name, Keys.NVIDIA, 1)
                .annotate("gpuberth.io/group", "g")
                .annotate("gpuberth.io/group-size", "2");
    }

    private JsonNode mapTheResource() {
        JsonNode mapped = apply(CLASS);
        time.run(500);
        return mapped;
    }

    private JsonNode claimed(String name) {
        ObjectNode pod = PodFixture.pod(name, Keys.NVIDIA, 1).build();
        pod.withObject("/status/extendedResourceClaimStatus").put("resourceClaimName", name);
        return store.create(pod);
    }

    private void slice(String node, String driver) {
        apply("{kind: ResourceSlice, metadata: {name: %s}, spec: {nodeName: %s, driver: %s, devices: [{name: d0}]}}"
                .formatted(node, node, driver));
    }
}
