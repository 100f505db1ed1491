# Vendors whose plugins speak HAMi's protocol. docs/adding-a-vendor.md explains the fields.
- name: biren
  register: hami.io/node-biren-register
  key: Biren
  type: Biren
  count: birentech.com/gpu
  splits:
    2: birentech.com/1-2-gpu
    4: birentech.com/1-4-gpu
  use-ids: birentech.com/use-gpuuuid
  nouse-ids: birentech.com/nouse-gpuuuid
  use-types: birentech.com/use-biren
  nouse-types: birentech.com/nouse-biren
  quirks: [erases-allocated, no-other-resources]

- name: nvidia
  register: hami.io/node-nvidia-register
  key: vgpu
  type: NVIDIA
  count: nvidia.com/gpu
  memory: nvidia.com/gpumem
  memory-percent: nvidia.com/gpumem-percentage
  cores: nvidia.com/gpucores
  priority: nvidia.com/priority
  replicas: nvidia.com/gpu.shared
  use-ids: nvidia.com/use-gpuuuid
  nouse-ids: nvidia.com/nouse-gpuuuid
  use-types: nvidia.com/use-gputype
  nouse-types: nvidia.com/nouse-gputype
  numa-bind: nvidia.com/numa-bind
  mode: nvidia.com/vgpu-mode
  links: hami.io/node-nvidia-score
  quirks: [whole-takes-cores, own-plugin, node-label]

- name: hygon
  register: hami.io/node-dcu-register
  key: dcu
  type: DCU
  count: hygon.com/dcunum
  memory: hygon.com/dcumem
  cores: hygon.com/dcucores
  default-cores: 100
  use-ids: hygon.com/use-gpuuuid
  nouse-ids: hygon.com/nouse-gpuuuid
  use-types: hygon.com/use-dcutype
  nouse-types: hygon.com/nouse-dcutype
  quirks: [shares-one-card]

- name: vastai
  register: hami.io/node-va-register
  key: Vastai
  type: Vastai
  count: vastaitech.com/va
  use-ids: vastaitech.com/use-gpuuuid
  nouse-ids: vastaitech.com/nouse-gpuuuid
  use-types: vastaitech.com/use-va
  nouse-types: vastaitech.com/nouse-va
  quirks: [dies]
