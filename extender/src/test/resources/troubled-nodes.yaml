# Nodes in trouble, some that only look so, and room that is being made. It goes with mixed-cluster.yaml.
apiVersion: v1
kind: Node
metadata:
  name: amd-failed
  labels: {amd.com/gpu.device-id: 74a1, dcm.amd.com/gpu-config-profile: cpx, dcm.amd.com/gpu-config-profile-state: failure}
status: {allocatable: {cpu: 32}}
---
apiVersion: v1
kind: Node
metadata:
  name: amd-failed-tainted
  labels: {amd.com/gpu.device-id: 74a1, dcm.amd.com/gpu-config-profile: cpx, dcm.amd.com/gpu-config-profile-state: failure}
spec: {taints: [{key: amd-dcm, value: up, effect: NoExecute}]}
status: {allocatable: {cpu: 32, amd.com/gpu: 0}}
---
apiVersion: v1
kind: Node
metadata:
  name: amd-repartitioning
  labels: {amd.com/gpu.device-id: 74a1, dcm.amd.com/gpu-config-profile: cpx, dcm.amd.com/gpu-config-profile-state: in-progress}
spec: {taints: [{key: amd-dcm, value: up, effect: NoExecute}]}
status: {capacity: {cpu: 32, amd.com/gpu: 8}, allocatable: {cpu: 32, amd.com/gpu: 0}}
---
apiVersion: v1
kind: Node
metadata:
  name: amd-unhealthy
  labels: {amd.com/gpu.device-id: 74a1}
status: {capacity: {cpu: 32, amd.com/gpu: 64}, allocatable: {cpu: 32, amd.com/gpu: 56}}
---
apiVersion: v1
kind: Node
metadata:
  name: amd-shrunk
  labels: {amd.com/gpu.device-id: 74a1}
status: {allocatable: {cpu: 32, amd.com/gpu: 8}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: serving
  name: wide
spec: {nodeName: amd-shrunk, containers: [{name: main, resources: {limits: {amd.com/gpu: 12}}}]}
---
apiVersion: v1
kind: Node
metadata: {name: plugin-gone}
status: {allocatable: {cpu: 32}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: serving
  name: orphan
spec: {nodeName: plugin-gone, containers: [{name: main, resources: {limits: {amd.com/gpu: 1}}}]}
---
apiVersion: v1
kind: Node
metadata: {name: down}
status:
  allocatable: {cpu: 32, nvidia.com/gpu: 4}
  conditions: [{type: Ready, status: "False"}]
---
apiVersion: v1
kind: Node
metadata:
  name: one-bad-card
  annotations:
    hami.io/node-nvidia-register: "GPU-bad,10,16384,100,NVIDIA-Tesla T4,0,false,0,hami-core:"
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Node
metadata:
  name: overfilled
  annotations:
    hami.io/node-nvidia-register: "GPU-small,10,8192,100,NVIDIA-Tesla T4,0,true,0,hami-core:"
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: vision
  name: large
  annotations: {hami.io/vgpu-devices-allocated: "GPU-small,NVIDIA,6144,0:;"}
spec: {nodeName: overfilled, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: vision
  name: large-too
  annotations: {hami.io/vgpu-devices-allocated: "GPU-small,NVIDIA,6144,0:;"}
spec: {nodeName: overfilled, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: preempting
  annotations:
    hami.io/node-nvidia-register: "GPU-p,10,16384,100,NVIDIA-Tesla T4,0,true,0,hami-core:"
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: research
  name: low
  uid: low
  annotations: {hami.io/vgpu-devices-allocated: "GPU-p,NVIDIA,12288,0:;"}
spec: {nodeName: preempting, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 12288}}}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: serving
  name: urgent
  uid: urgent
  annotations:
    gpuberth.io/room-plan: '{"version": 1, "at": 1, "approved": true, "uid": "urgent", "cause": "preemption", "node": "preempting", "waiting": {"namespace": "serving", "name": "urgent", "uid": "urgent"}, "victims": [{"pod": {"namespace": "research", "name": "low", "uid": "low"}, "replacement": null}]}'
spec: {priority: 100, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 15360}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: move-from
  uid: move-from
  annotations:
    hami.io/node-nvidia-register: "GPU-from,10,16384,100,NVIDIA-Tesla T4,0,true,0,hami-core:"
    gpuberth.io/room-plan: '{"version": 1, "at": 1, "approved": true, "uid": "move-from", "cause": "defrag", "node": "move-from", "waiting": null, "victims": [{"pod": {"namespace": "vision", "name": "mover", "uid": "mover"}, "replacement": {"controller": "movers", "createdAfter": 1, "waiting": [], "node": "move-to", "devices": ["GPU-to"]}}]}'
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Node
metadata:
  name: move-to
  annotations:
    hami.io/node-nvidia-register: "GPU-to,10,16384,100,NVIDIA-Tesla T4,0,true,0,hami-core:"
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: vision
  name: mover
  uid: mover
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: movers, uid: movers, controller: true}]
  annotations: {hami.io/vgpu-devices-allocated: "GPU-from,NVIDIA,4096,0:;"}
spec: {nodeName: move-from, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4096}}}]}
---
apiVersion: v1
kind: Node
metadata:
  name: too-small
  annotations:
    hami.io/node-nvidia-register: "GPU-s,10,8192,100,NVIDIA-Tesla T4,0,true,0,hami-core:"
status: {allocatable: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: vision
  name: huge
  annotations: {hami.io/vgpu-devices-allocated: "GPU-s,NVIDIA,12288,0:;"}
spec: {nodeName: too-small, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 12288}}}]}
