# Two nodes with two cards each. Both have a card in use, so the pod that needs two whole cards waits.
---
apiVersion: v1
kind: Node
metadata:
  name: a10-1
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id": "GPU-a", "count": 10, "devmem": 24576, "devcore": 100, "type": "NVIDIA A10", "health": true},
       {"id": "GPU-b", "index": 1, "count": 10, "devmem": 24576, "devcore": 100, "type": "NVIDIA A10", "health": true}]
status:
  allocatable: {cpu: "32", memory: 128Gi, pods: "110", nvidia.com/gpu: "20"}
---
apiVersion: v1
kind: Node
metadata:
  name: a10-2
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id": "GPU-c", "count": 10, "devmem": 24576, "devcore": 100, "type": "NVIDIA A10", "health": true},
       {"id": "GPU-d", "index": 1, "count": 10, "devmem": 24576, "devcore": 100, "type": "NVIDIA A10", "health": true}]
status:
  allocatable: {cpu: "32", memory: 128Gi, pods: "110", nvidia.com/gpu: "20"}
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook
  annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,8192,0:;"}
spec:
  nodeName: a10-1
  containers:
    - {name: main, image: busybox, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8192}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: rerank
  annotations: {hami.io/vgpu-devices-allocated: "GPU-c,NVIDIA,6144,0:;"}
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: rerank, uid: rerank, controller: true}
spec:
  nodeName: a10-2
  containers:
    - {name: main, image: busybox, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  containers:
    - {name: main, image: busybox, resources: {limits: {nvidia.com/gpu: 2}}}
