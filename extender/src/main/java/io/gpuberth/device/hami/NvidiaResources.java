package io.gpuberth.device.hami;

import java.util.List;
import java.util.Set;

/** The resource names under which one device plugin or another hands out NVIDIA cards. */
public final class NvidiaResources {
    /** NVIDIA's own plugin may give some cards this name, and the others the plain one. */
    static final String REPLICAS = "nvidia.com/gpu.shared";

    private static final Set<String> NAMES =
            Set.of("nvidia.com/gpu", "nvidia.com/vgpu", REPLICAS, "aliyun.com/gpu-mem");
    private static final List<String> PREFIXES = List.of("volcano.sh/vgpu-", "volcano.sh/gpu-", "tencent.com/vcuda-");

    private NvidiaResources() {}

    public static boolean includes(String resource) {
        for (String prefix : PREFIXES) {
            if (resource.startsWith(prefix)) {
                return true;
            }
        }
        return NAMES.contains(resource);
    }
}
