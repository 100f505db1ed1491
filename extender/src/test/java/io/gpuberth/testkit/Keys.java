package io.gpuberth.testkit;

/** Resource names and annotation keys, spelt here from the plugins' sources so that a typo in Berth shows. */
public final class Keys {
    public static final String GPU_MEM = "aliyun.com/gpu-mem";
    public static final String GPU_COUNT = "aliyun.com/gpu-count";
    public static final String SHARE_CARD = "ALIYUN_COM_GPU_MEM_IDX";
    public static final String SHARE_AMOUNT = "ALIYUN_COM_GPU_MEM_POD";
    public static final String SHARE_CARD_SIZE = "ALIYUN_COM_GPU_MEM_DEV";
    public static final String SHARE_ASSIGNED = "ALIYUN_COM_GPU_MEM_ASSIGNED";
    public static final String SHARE_TIME = "ALIYUN_COM_GPU_MEM_ASSUME_TIME";

    public static final String BIREN = "birentech.com/gpu";
    public static final String BIREN_HALF = "birentech.com/1-2-gpu";
    public static final String BIREN_QUARTER = "birentech.com/1-4-gpu";
    public static final String BIREN_REGISTER = "hami.io/node-biren-register";
    public static final String BIREN_ALLOCATED = "hami.io/Biren-devices-allocated";
    public static final String BIREN_TO_ALLOCATE = "hami.io/Biren-devices-to-allocate";

    public static final String NVIDIA = "nvidia.com/gpu";
    public static final String NVIDIA_MEMORY = "nvidia.com/gpumem";
    public static final String NVIDIA_CORES = "nvidia.com/gpucores";
    public static final String NVIDIA_REGISTER = "hami.io/node-nvidia-register";
    public static final String NVIDIA_ALLOCATED = "hami.io/vgpu-devices-allocated";
    public static final String NVIDIA_TO_ALLOCATE = "hami.io/vgpu-devices-to-allocate";

    public static final String NODE_LOCK = "hami.io/mutex.lock";
    public static final String BIND_PHASE = "hami.io/bind-phase";
    public static final String BIND_TIME = "hami.io/bind-time";
    public static final String BOUND_NODE = "hami.io/vgpu-node";

    public static final String RECORD = "gpuberth.io/allocation";
    public static final String INTENT = "gpuberth.io/intent";
    public static final String FINALIZER = "gpuberth.io/hand-off";

    private Keys() {}
}
