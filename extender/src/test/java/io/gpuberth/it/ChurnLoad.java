package io.gpuberth.it;

import static io.gpuberth.testkit.PodFixture.pod;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/**
 * Creates pods of three vendors and ends them at random. Each vendor's live pods always fit together, however they
 * were placed, so a pod that stays Pending is stuck.
 */
final class ChurnLoad {
    static final String PODS = "/api/v1/namespaces/default/pods";

    private static final int NODES_PER_VENDOR = 3;
    private static final int CARDS = 4;
    private static final int PODS_PER_VENDOR = 2 * NODES_PER_VENDOR * CARDS;

    private final RestApi api;
    private final Kubelets kubelets;
    private final Random random = new Random(1);
    private final List<List<JsonNode>> liveByVendor = List.of(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    private int created;
    private int ran;

    ChurnLoad(RestApi api, Kubelets kubelets) {
        this.api = api;
        this.kubelets = kubelets;
        for (int i = 0; i < NODES_PER_VENDOR; i++) {
            api.post("/api/v1/nodes", NodeFixture.biren("biren-" + i, CARDS, 2).build());
            api.post(
                    "/api/v1/nodes",
                    NodeFixture.gpushare("gpushare-" + i, CARDS, 16).build());
            api.post(
                    "/api/v1/nodes",
                    NodeFixture.nvidia("nvidia-" + i, CARDS, 16000).build());
        }
    }

    /** Creates a pod. If its vendor's devices are full, first ends another. */
    void step() {
        int vendor = random.nextInt(liveByVendor.size());
        List<JsonNode> live = liveByVendor.get(vendor);
        if (live.size() == PODS_PER_VENDOR) {
            end(live.remove(random.nextInt(live.size())));
        }
        live.add(api.post(PODS, next(vendor).build()));
    }

    int created() {
        return created;
    }

    /** How many pods got their devices. */
    long ran() {
        return ran
                + liveByVendor.stream()
                        .flatMap(List::stream)
                        .filter(pod -> kubelets.given(pod).isPresent())
                        .count();
    }

    /** Two pods fit any card, and three never do. */
    private PodFixture next(int vendor) {
        String name = "pod-" + created++;
        return switch (vendor) {
            case 0 -> pod(name, Keys.BIREN_HALF, 1);
            case 1 -> pod(name, Keys.GPU_MEM, 6 + random.nextInt(3));
            default ->
                pod(name, Keys.NVIDIA, 1)
                        .limit(Keys.NVIDIA_MEMORY, 6000 + random.nextInt(2001))
                        .limit(Keys.NVIDIA_CORES, random.nextInt(51));
        };
    }

    /** Some pods complete first. Any pod may be deleted, also in the middle of its bind, but none by force. */
    private void end(JsonNode pod) {
        if (kubelets.given(pod).isPresent()) {
            ran++;
            if (random.nextBoolean()
                    && Manifests.phase(api.get(Manifests.podPath(pod))).equals("Running")) {
                kubelets.complete(pod);
            }
        }
        api.delete(Manifests.podPath(pod), "{}");
    }
}
