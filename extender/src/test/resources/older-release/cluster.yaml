# What the jar of commit 0165784 left on a real API server, without the fields that Berth does not read. It was killed
# just before the Binding of "in-bind", with the kubelet of "nvidia" stalled and "amd" waiting for DCM. Never update it.
apiVersion: "v1"
kind: "Node"
metadata:
  name: "alibaba"
  uid: "8e73b688-4b30-48b8-974d-3cf3278ab92e"
  labels: {"kubernetes.io/hostname": "alibaba"}
status:
  capacity: {"aliyun.com/gpu-count": "2", "aliyun.com/gpu-mem": "32", "cpu": "64", "memory": "512Gi", "pods": "200"}
  allocatable: {"aliyun.com/gpu-count": "2", "aliyun.com/gpu-mem": "32", "cpu": "64", "memory": "512Gi", "pods": "200"}
---
apiVersion: "v1"
kind: "Node"
metadata:
  name: "amd"
  uid: "0e351373-486d-4666-a54c-dba3a23fab58"
  labels:
    amd.com/gpu.device-id: "74a1"
    amd.com/gpu.product-name: "AMD_Instinct_MI300X_OAM"
    dcm.amd.com/gpu-config-profile: "cpx"
    gpuberth.io/repartitioning: "command"
    kubernetes.io/hostname: "amd"
  annotations:
    gpuberth.io/repartition: '{"version":1,"id":"9f803c94-9cd4-44ec-947e-ff7706fb49f4","origin":"command","profile":"cpx","gpus":8,"dropLabel":false,"step":"partitioning","since":"2026-12-25T19:57:48Z","taintAdded":"2026-12-25T19:57:48Z","asked":true,"pluginSeen":false,"eventsAfter":252,"note":""}'
spec: {"taints": [{"effect": "NoExecute", "key": "amd-dcm", "timeAdded": "2026-12-25T19:57:48Z", "value": "up"}]}
status:
  capacity: {"amd.com/gpu": "8", "cpu": "64", "memory": "512Gi", "pods": "200"}
  allocatable: {"amd.com/gpu": "8", "cpu": "64", "memory": "512Gi", "pods": "200"}
---
apiVersion: "v1"
kind: "Node"
metadata:
  name: "biren"
  uid: "7e3633b3-eaaa-48e0-9203-242531722c0e"
  labels: {"kubernetes.io/hostname": "biren"}
  annotations:
    gpuberth.io/biren-inventory: '{"version":1,"lists":{"birentech.com/1-2-gpu":[{"id":"card_2","index":0,"count":1,"devmem":32512,"devcore":0,"type":"Biren166M","numa":0,"mode":"","health":true},{"id":"card_3","index":0,"count":1,"devmem":32512,"devcore":0,"type":"Biren166M","numa":0,"mode":"","health":true}],"birentech.com/gpu":[{"id":"card_0","index":0,"count":1,"devmem":65024,"devcore":0,"type":"Biren166M","numa":0,"mode":"","health":true},{"id":"card_1","index":1,"count":1,"devmem":65024,"devcore":0,"type":"Biren166M","numa":0,"mode":"","health":true}]}}'
    gpuberth.io/lock-nonce: "68c5294297c54850"
    hami.io/mutex.lock: "2026-12-25T19:57:33Z,default,in-bind"
    hami.io/node-biren-register: '[{"id":"card_2","health":true,"count":1,"devmem":32512,"type":"Biren166M"},{"id":"card_3","health":true,"count":1,"devmem":32512,"type":"Biren166M"}]'
status:
  capacity: {"birentech.com/1-2-gpu": "2", "birentech.com/gpu": "2", "cpu": "64", "memory": "512Gi", "pods": "200"}
  allocatable: {"birentech.com/1-2-gpu": "2", "birentech.com/gpu": "2", "cpu": "64", "memory": "512Gi", "pods": "200"}
---
apiVersion: "v1"
kind: "Node"
metadata:
  name: "nvidia"
  uid: "b889f1c2-057c-4bc4-a7ed-649e65884841"
  labels: {"kubernetes.io/hostname": "nvidia"}
  annotations:
    gpuberth.io/lock-nonce: "4d32349ea272aa44"
    hami.io/mutex.lock: "2026-12-25T19:57:31Z,default,in-hand-off"
    hami.io/node-nvidia-register: '[{"id":"GPU-nvidia-0","health":true,"count":10,"devmem":24000,"devcore":100,"type":"NVIDIA A10","mode":"hami-core"},{"id":"GPU-nvidia-1","health":true,"index":1,"count":10,"devmem":24000,"devcore":100,"type":"NVIDIA A10","mode":"hami-core"}]'
status:
  capacity: {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "20", "pods": "200"}
  allocatable: {"cpu": "64", "memory": "512Gi", "nvidia.com/gpu": "20", "pods": "200"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "half"
  namespace: "default"
  uid: "583332f6-ffed-4494-86e3-b5159bc5f450"
  annotations:
    gpuberth.io/allocation: '{"version":1,"uid":"583332f6-ffed-4494-86e3-b5159bc5f450","devices":[{"container":"main","resource":"birentech.com/1-2-gpu","id":"card_3","memory":32512,"cores":0}]}'
    gpuberth.io/intent: ""
    gpuberth.io/use-devices: "card_3"
    hami.io/Biren-devices-allocated: ";"
    hami.io/Biren-devices-to-allocate: "card_3,Biren,0,0:;"
    hami.io/bind-phase: "success"
    hami.io/bind-time: "1798228650"
    hami.io/vgpu-node: "biren"
    hami.io/vgpu-time: "1798228650"
spec:
  nodeName: "biren"
  containers: [{"name": "main", "resources": {"limits": {"birentech.com/1-2-gpu": "1"}}}]
status: {"phase": "Running", "startTime": "2026-12-25T19:57:30Z"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "in-bind"
  namespace: "default"
  uid: "fa3bbdae-656a-497c-bad8-5f732d1fbfea"
  annotations:
    gpuberth.io/intent: "biren,fa3bbdae-656a-497c-bad8-5f732d1fbfea,v1-424374554e786f29"
spec: {"containers": [{"name": "main", "resources": {"limits": {"birentech.com/gpu": "1"}}}]}
status: {"phase": "Pending"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "in-hand-off"
  namespace: "default"
  uid: "18c99ec8-9e22-4cc7-865a-a72e5efe9733"
  labels: {"hami.io/vgpu-node": "nvidia"}
  annotations:
    gpuberth.io/allocation: '{"version":1,"uid":"18c99ec8-9e22-4cc7-865a-a72e5efe9733","devices":[{"container":"main","resource":"nvidia.com/gpu","id":"GPU-nvidia-0","memory":20000,"cores":0}]}'
    gpuberth.io/intent: ""
    hami.io/bind-phase: "allocating"
    hami.io/bind-time: "1798228651"
    hami.io/vgpu-devices-allocated: "GPU-nvidia-0,NVIDIA,20000,0:;"
    hami.io/vgpu-devices-to-allocate: "GPU-nvidia-0,NVIDIA,20000,0:;"
    hami.io/vgpu-node: "nvidia"
    hami.io/vgpu-time: "1798228651"
spec:
  nodeName: "nvidia"
  containers: [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1", "nvidia.com/gpumem": "20k"}}}]
status: {"phase": "Pending"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "share"
  namespace: "default"
  uid: "6e29a58c-2ffb-42a4-b694-a2063f060d53"
  annotations:
    ALIYUN_COM_GPU_MEM_ASSIGNED: "true"
    ALIYUN_COM_GPU_MEM_ASSUME_TIME: "1798228650693008482"
    ALIYUN_COM_GPU_MEM_DEV: "16"
    ALIYUN_COM_GPU_MEM_IDX: "1"
    ALIYUN_COM_GPU_MEM_POD: "10"
    gpuberth.io/allocation: '{"version":1,"uid":"6e29a58c-2ffb-42a4-b694-a2063f060d53","devices":[{"container":"main","resource":"aliyun.com/gpu-mem","id":"1","memory":10,"cores":0}]}'
    gpuberth.io/intent: ""
    gpuberth.io/use-devices: "1"
spec:
  nodeName: "alibaba"
  containers: [{"name": "main", "resources": {"limits": {"aliyun.com/gpu-mem": "10"}}}]
status: {"phase": "Running", "startTime": "2026-12-25T19:57:30Z"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "whole"
  namespace: "default"
  uid: "277751a2-f612-481c-a065-3a985b463a34"
  annotations:
    gpuberth.io/allocation: '{"version":1,"uid":"277751a2-f612-481c-a065-3a985b463a34","devices":[{"container":"main","resource":"birentech.com/gpu","id":"card_1","memory":65024,"cores":0}]}'
    gpuberth.io/intent: ""
    gpuberth.io/use-devices: "card_1"
    hami.io/Biren-devices-allocated: ";"
    hami.io/Biren-devices-to-allocate: "card_1,Biren,0,0:;"
    hami.io/bind-phase: "success"
    hami.io/bind-time: "1798228649"
    hami.io/vgpu-node: "biren"
    hami.io/vgpu-time: "1798228649"
spec: {"nodeName": "biren", "containers": [{"name": "main", "resources": {"limits": {"birentech.com/gpu": "1"}}}]}
status: {"phase": "Running", "startTime": "2026-12-25T19:57:29Z"}
---
apiVersion: "v1"
kind: "Pod"
metadata:
  name: "with-init"
  namespace: "default"
  uid: "e2f0db5f-635f-4923-84bb-ab0e66e0239f"
  labels: {"hami.io/vgpu-node": "nvidia"}
  annotations:
    gpuberth.io/allocation: '{"version":1,"uid":"e2f0db5f-635f-4923-84bb-ab0e66e0239f","devices":[{"container":"warm","resource":"nvidia.com/gpu","id":"GPU-nvidia-1","memory":9000,"cores":0},{"container":"main","resource":"nvidia.com/gpu","id":"GPU-nvidia-1","memory":6000,"cores":30}]}'
    gpuberth.io/intent: ""
    gpuberth.io/use-devices: "GPU-nvidia-1"
    hami.io/bind-phase: "success"
    hami.io/bind-time: "1798228650"
    hami.io/vgpu-devices-allocated: "GPU-nvidia-1,NVIDIA,9000,0:;GPU-nvidia-1,NVIDIA,6000,30:;"
    hami.io/vgpu-devices-to-allocate: ";;;;"
    hami.io/vgpu-node: "nvidia"
    hami.io/vgpu-time: "1798228650"
spec:
  nodeName: "nvidia"
  initContainers: [{"name": "warm", "resources": {"limits": {"nvidia.com/gpu": "1", "nvidia.com/gpumem": "9k"}}}]
  containers: [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": "1", "nvidia.com/gpucores": "30", "nvidia.com/gpumem": "6k"}}}]
status: {"phase": "Running", "startTime": "2026-12-25T19:57:31Z"}
---
apiVersion: "apps/v1"
kind: "Deployment"
metadata:
  name: "dns"
  namespace: "kube-system"
  uid: "41448eec-7b9c-4c66-9c26-abcaa3c0b4f3"
  annotations:
    gpuberth.io/amd-toleration: "v1"
spec:
  template:
    spec:
      containers: [{"name": "main", "image": "dns"}]
      tolerations: [{"effect": "NoExecute", "key": "amd-dcm", "operator": "Equal", "value": "up"}]
---
apiVersion: "v1"
data:
  config.json: '{"gpu-config-profiles":{"spx":{"profiles":[{"computePartition":"SPX","memoryPartition":"NPS1","numGPUsAssigned":8}]},"dpx":{"profiles":[{"computePartition":"DPX","memoryPartition":"NPS2","numGPUsAssigned":8}]},"cpx":{"profiles":[{"computePartition":"CPX","memoryPartition":"NPS4","numGPUsAssigned":8}]}}}'
kind: "ConfigMap"
metadata:
  name: "config-manager-config"
  namespace: "kube-amd-gpu"
  uid: "72c8a01e-0771-44b9-8848-116c5b5ff215"
