kind: Node
metadata:
  name: a10
  annotations:
    hami.io/node-nvidia-register: '[{"id":"GPU-a","count":10,"devmem":24576,"devcore":100,"type":"A10","health":true},
      {"id":"GPU-b","index":1,"count":10,"devmem":24576,"devcore":100,"type":"A10","health":true}]'
status: {capacity: {nvidia.com/gpu: 20}, allocatable: {nvidia.com/gpu: 20}}
---
# Charged for each of its two cards.
kind: Pod
metadata:
  namespace: vision
  name: two-cards
  annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,6144,20:GPU-b,NVIDIA,6144,20:;"}
spec: {nodeName: a10, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2, nvidia.com/gpumem: 6144, nvidia.com/gpucores: 20}}}]}
---
kind: Pod
metadata: {namespace: vision, name: finished, annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,6144,0:;"}}
spec: {nodeName: a10, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}]}
status: {phase: Succeeded}
---
# Holds nothing, but the API server counts it against a requests. key.
kind: Pod
metadata: {namespace: vision, name: waiting}
spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
---
# Takes room on both cards, and is charged for one.
kind: Pod
metadata: {namespace: lost, name: no-record}
spec: {nodeName: a10, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3072}}}]}
status: {phase: Running}
---
kind: Pod
metadata: {namespace: web, name: no-devices}
spec: {nodeName: a10, containers: [{name: main}]}
---
kind: ResourceQuota
metadata: {namespace: vision, name: gpus}
spec: {hard: {limits.nvidia.com/gpumem: 10240, requests.nvidia.com/gpu: 4}}
---
kind: ResourceQuota
metadata: {namespace: idle, name: gpus}
spec: {hard: {requests.amd.com/gpu: 8}}
---
kind: ResourceQuota
metadata: {namespace: web, name: cpus}
spec: {hard: {requests.cpu: 8}}
