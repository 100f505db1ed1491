package io.gpuberth.benchmark;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;

/** How one device plugin's nodes and pods are written. Every node has the same cards, and sizes are in MiB. */
enum NodeKind {
    GPUSHARE {
        @Override
        NodeFixture node(String name) {
            return NodeFixture.gpushare(name, CARDS, CARD_MIB);
        }

        @Override
        PodFixture pendingPod(String name, int mebibytes) {
            return PodFixture.pod(name, Keys.GPU_MEM, mebibytes);
        }

        @Override
        PodFixture manifest(RunningPod pod) {
            return PodFixture.placedByGpushare(pod.name(), pod.node(), pod.card(), pod.mebibytes())
                    .annotate(Keys.SHARE_CARD_SIZE, String.valueOf(CARD_MIB))
                    .annotate(Keys.SHARE_ASSIGNED, "true");
        }

        @Override
        String deviceId(RunningPod pod) {
            return String.valueOf(pod.card());
        }
    },

    NVIDIA {
        @Override
        NodeFixture node(String name) {
            return NodeFixture.nvidia(name, CARDS, CARD_MIB);
        }

        @Override
        PodFixture pendingPod(String name, int mebibytes) {
            return PodFixture.pod(name, Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, mebibytes);
        }

        @Override
        PodFixture manifest(RunningPod pod) {
            return pendingPod(pod.name(), pod.mebibytes())
                    .spec("nodeName", pod.node())
                    .label(Keys.BOUND_NODE, pod.node())
                    .annotate(Keys.BOUND_NODE, pod.node())
                    .annotate(Keys.NVIDIA_ALLOCATED, deviceId(pod) + ",NVIDIA," + pod.mebibytes() + ",0:;")
                    .annotate(Keys.NVIDIA_TO_ALLOCATE, ";")
                    .annotate(Keys.BIND_PHASE, "success")
                    .annotate(Keys.BIND_TIME, "1700000000");
        }

        @Override
        String deviceId(RunningPod pod) {
            return "GPU-" + pod.node() + "-" + pod.card();
        }
    };

    static final int CARDS = 8;
    static final int CARD_MIB = 16_384;

    abstract NodeFixture node(String name);

    abstract PodFixture pendingPod(String name, int mebibytes);

    /** The pod as the plugin's own scheduler leaves it, so that any extender can adopt it. */
    abstract PodFixture manifest(RunningPod pod);

    /** What the plugin calls the pod's card. */
    abstract String deviceId(RunningPod pod);
}
