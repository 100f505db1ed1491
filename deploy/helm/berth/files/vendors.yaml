# The resource names of the vendors that Berth ships. A test keeps them equal to `berth scheduler-config`.
declared:
  - name: biren
    count: birentech.com/gpu
    splits: {"2": birentech.com/1-2-gpu, "4": birentech.com/1-4-gpu}
    quirks: [no-other-resources]
  - name: nvidia
    count: nvidia.com/gpu
    memory: nvidia.com/gpumem
    memory-percent: nvidia.com/gpumem-percentage
    cores: nvidia.com/gpucores
    priority: nvidia.com/priority
    replicas: nvidia.com/gpu.shared
  - name: hygon
    count: hygon.com/dcunum
    memory: hygon.com/dcumem
    cores: hygon.com/dcucores
  - name: vastai
    count: vastaitech.com/va
builtIn:
  - aliyun.com/gpu-mem
  - aliyun.com/gpu-count
  - amd.com/gpu
  - amd.com/spx_nps1
  - amd.com/spx_nps2
  - amd.com/spx_nps4
  - amd.com/dpx_nps1
  - amd.com/dpx_nps2
  - amd.com/dpx_nps4
  - amd.com/qpx_nps1
  - amd.com/qpx_nps2
  - amd.com/qpx_nps4
  - amd.com/cpx_nps1
  - amd.com/cpx_nps2
  - amd.com/cpx_nps4
