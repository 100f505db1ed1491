# A cluster with running pods, a quota and Pending pods, on which to try `berth inspect`, `explain` and `simulate`.
apiVersion: v1
kind: Node
metadata:
  name: a10-1
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a","count":10,"devmem":24576,"devcore":100,"type":"NVIDIA A10","health":true},
      {"id":"GPU-b","index":1,"count":10,"devmem":24576,"devcore":100,"type":"NVIDIA A10","health":true}]
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", nvidia.com/gpu: "20"}
---
apiVersion: v1
kind: Node
metadata:
  name: t4-1
  labels: {gpushare: "true"}
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", aliyun.com/gpu-mem: "32", aliyun.com/gpu-count: "2"}
---
apiVersion: v1
kind: ResourceQuota
metadata: {namespace: vision, name: gpus}
spec:
  hard: {limits.nvidia.com/gpumem: 20480}
---
# Running pods, as HAMi and the gpushare extender placed them.
apiVersion: v1
kind: Pod
metadata:
  namespace: vision
  name: detect
  annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,16384,50:;"}
spec:
  nodeName: a10-1
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 16384, nvidia.com/gpucores: 50}}}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: serving
  name: rerank
  annotations: {hami.io/vgpu-devices-allocated: "GPU-b,NVIDIA,10240,50:;"}
spec:
  nodeName: a10-1
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 10240, nvidia.com/gpucores: 50}}}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: serving
  name: speech
  annotations: {ALIYUN_COM_GPU_MEM_IDX: "0", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}
spec:
  nodeName: t4-1
  containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 10}}}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: research
  name: mnist
  annotations: {ALIYUN_COM_GPU_MEM_IDX: "1", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}
spec:
  nodeName: t4-1
  containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 10}}}]
---
# Pending: a10-1 has this much free in total, but not on one card.
apiVersion: v1
kind: Pod
metadata: {namespace: research, name: finetune}
spec:
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 18000}}}]
---
# Pending: it fits a card, but not its namespace's quota.
apiVersion: v1
kind: Pod
metadata: {namespace: vision, name: track}
spec:
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}]
---
# Pending despite its priority: t4-1 has 12 GiB free in total, so kube-scheduler sees no reason to preempt.
apiVersion: v1
kind: Pod
metadata: {namespace: serving, name: urgent}
spec:
  priority: 1000
  containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 12}}}]
