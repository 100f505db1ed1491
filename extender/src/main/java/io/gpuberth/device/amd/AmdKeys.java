package io.gpuberth.device.amd;

import io.gpuberth.device.OwnKey;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.model.amd.Mode;
import java.util.List;
import java.util.stream.Stream;

/** The names on nodes and pods: AMD's, and Berth's own for them. */
public final class AmdKeys {
    public static final String PREFIX = "amd.com/";
    public static final String GPU = PREFIX + "gpu";
    public static final String DEVICE_ID = "amd.com/gpu.device-id";
    public static final String PRODUCT = "amd.com/gpu.product-name";
    public static final String PROFILE = "dcm.amd.com/gpu-config-profile";
    public static final String PROFILE_STATE = "dcm.amd.com/gpu-config-profile-state";
    public static final NodeTaint DCM_TAINT = new NodeTaint("amd-dcm", "up", "NoExecute");

    public static final String PARTITION = "gpuberth.io/amd-partition";
    public static final String RUN = "gpuberth.io/repartition";
    /** A label from a run's start to its good end, so that such nodes can be listed; also the taint of a drain. */
    public static final String REPARTITIONING = "gpuberth.io/repartitioning";

    public static final String ON_DEMAND = "gpuberth.io/repartition-on-demand";
    public static final String ALLOWED_PROFILES = "gpuberth.io/repartition-profiles";

    public static final String TOLERATION = "gpuberth.io/amd-toleration";

    static final String VRAM = "amd.com/gpu.vram";
    static final String MODE = "amd.com/gpu.compute-memory-partition";
    static final String HAMI_REGISTER = "hami.io/node-amd-register";

    private static final List<String> CHANGED_BY_A_RUN =
            List.of(PROFILE, REPARTITIONING, VRAM, MODE, "amd.com/gpu.cu-count", "amd.com/gpu.simd-count");

    private AmdKeys() {}

    /** Whether a repartition changes this label of a node. The labeller repeats its own under {@code beta.}. */
    public static boolean changesInARun(String label) {
        return CHANGED_BY_A_RUN.stream().anyMatch(key -> label.startsWith(key) || label.startsWith("beta." + key));
    }

    /** The resource name under the plugin's {@code mixed} strategy. */
    public static String resource(Mode mode) {
        return PREFIX + mode.label();
    }

    static Stream<OwnKey> ownKeys() {
        return Stream.of(
                        OwnKey.KeyPlace.POD_ANNOTATION.keys(PARTITION),
                        OwnKey.KeyPlace.NODE_ANNOTATION.keys(RUN, ALLOWED_PROFILES),
                        OwnKey.KeyPlace.NODE_LABEL.keys(REPARTITIONING, ON_DEMAND),
                        OwnKey.KeyPlace.WORKLOAD_ANNOTATION.keys(TOLERATION))
                .flatMap(keys -> keys);
    }
}
