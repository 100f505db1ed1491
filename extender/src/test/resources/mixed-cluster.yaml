# A cluster with every vendor and a pod for each way of being Pending, for the commands' and the page's tests.
---
kind: Node
metadata:
  name: a10-1
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a","index":0,"count":10,"devmem":24576,"type":"NVIDIA A10","health":true,"devcore":100},
      {"id":"GPU-b","index":1,"count":10,"devmem":24576,"type":"NVIDIA A10","health":true,"devcore":100},
      {"id":"GPU-c","index":2,"count":10,"devmem":24576,"type":"NVIDIA A10","health":true,"devcore":100},
      {"id":"GPU-d","index":3,"count":10,"devmem":24576,"type":"NVIDIA A10","health":true,"devcore":100}]
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, nvidia.com/gpu: 40}}
---
kind: Pod
metadata: {namespace: research, name: notebook, annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,8192,30:;"}}
spec: {nodeName: a10-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8192, nvidia.com/gpucores: 30}}}]}
---
kind: Pod
metadata: {namespace: serving, name: embed, annotations: {hami.io/vgpu-devices-allocated: "GPU-a,NVIDIA,12288,40:;"}}
spec: {nodeName: a10-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 12288, nvidia.com/gpucores: 40}}}]}
---
kind: Pod
metadata: {namespace: serving, name: rerank, annotations: {hami.io/vgpu-devices-allocated: "GPU-b,NVIDIA,10240,50:;"}}
spec: {nodeName: a10-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 10240, nvidia.com/gpucores: 50}}}]}
---
kind: Pod
metadata: {namespace: vision, name: detect, annotations: {hami.io/vgpu-devices-allocated: "GPU-c,NVIDIA,16384,50:;"}}
spec: {nodeName: a10-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 16384, nvidia.com/gpucores: 50}}}]}
---
kind: Pod
metadata: {namespace: serving, name: chat, annotations: {hami.io/vgpu-devices-allocated: "GPU-d,NVIDIA,20480,80:;"}}
spec: {nodeName: a10-1, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 20480, nvidia.com/gpucores: 80}}}]}
---
kind: Node
metadata:
  name: biren-1
  labels: {birentech.com: gpu}
  annotations:
    hami.io/node-biren-register: >-
      [{"id":"card_0","index":0,"count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_1","index":1,"count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_2","index":2,"count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_3","index":3,"count":1,"devmem":65024,"type":"Biren166M","health":true}]
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, birentech.com/gpu: 4}}
---
kind: Pod
metadata: {namespace: research, name: train, annotations: {hami.io/Biren-devices-allocated: "card_0,Biren,0,0:card_1,Biren,0,0:;"}}
spec: {nodeName: biren-1, containers: [{name: main, resources: {limits: {birentech.com/gpu: 2}}}]}
---
kind: Node
metadata:
  name: dcu-1
  annotations:
    hami.io/node-dcu-register: >-
      [{"id":"DCU-0","index":0,"count":4,"devmem":32768,"type":"DCU-Z100","health":true,"devcore":100},
      {"id":"DCU-1","index":1,"count":4,"devmem":32768,"type":"DCU-Z100","health":true,"devcore":100}]
spec: {taints: [{key: team, value: hpc, effect: NoSchedule}]}
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, hygon.com/dcunum: 8}}
---
kind: Pod
metadata: {namespace: research, name: solver, annotations: {hami.io/dcu-devices-allocated: "DCU-0,DCU,16384,50:;"}}
spec: {nodeName: dcu-1, containers: [{name: main, resources: {limits: {hygon.com/dcunum: 1, hygon.com/dcumem: 16384, hygon.com/dcucores: 50}}}]}
---
kind: Node
metadata:
  name: mi300x-1
  labels: {amd.com/gpu.device-id: 74a1, dcm.amd.com/gpu-config-profile: cpx, dcm.amd.com/gpu-config-profile-state: success}
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, amd.com/gpu: 64}}
---
kind: Pod
metadata: {namespace: vision, name: batch}
spec: {nodeName: mi300x-1, containers: [{name: main, resources: {limits: {amd.com/gpu: 12}}}]}
---
kind: Pod
metadata: {namespace: serving, name: llm}
spec: {nodeName: mi300x-1, containers: [{name: main, resources: {limits: {amd.com/gpu: 26}}}]}
---
kind: Node
metadata:
  name: t4-1
  labels: {gpushare: "true"}
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, aliyun.com/gpu-mem: 64, aliyun.com/gpu-count: 4}}
---
kind: Pod
metadata: {namespace: vision, name: ocr, annotations: {ALIYUN_COM_GPU_MEM_IDX: "0", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}}
spec: {nodeName: t4-1, containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 6}}}]}
---
kind: Pod
metadata: {namespace: serving, name: asr, annotations: {ALIYUN_COM_GPU_MEM_IDX: "0", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}}
spec: {nodeName: t4-1, containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 6}}}]}
---
kind: Pod
metadata: {namespace: research, name: mnist, annotations: {ALIYUN_COM_GPU_MEM_IDX: "1", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}}
spec: {nodeName: t4-1, containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 10}}}]}
---
kind: Pod
metadata: {namespace: vision, name: track, annotations: {ALIYUN_COM_GPU_MEM_IDX: "2", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}}
spec: {nodeName: t4-1, containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 12}}}]}
---
kind: Node
metadata:
  name: va-1
  annotations:
    hami.io/node-va-register: >-
      [{"id":"va-0","index":0,"count":1,"devmem":32768,"type":"Vastai","health":true},
      {"id":"va-1","index":1,"count":1,"devmem":32768,"type":"Vastai","health":true}]
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110, vastaitech.com/va: 2}}
---
kind: Pod
metadata: {namespace: vision, name: transcode, annotations: {hami.io/Vastai-devices-allocated: "va-0,Vastai,0,0:;"}}
spec: {nodeName: va-1, containers: [{name: main, resources: {limits: {vastaitech.com/va: 1}}}]}
---
kind: Node
metadata:
  name: plain
status: {capacity: {cpu: 32, memory: 256Gi, pods: 110}}
---
kind: ConfigMap
metadata: {name: unhealthy-gpu-t4-1, namespace: kube-system}
data: {gpus: "3"}
---
kind: ConfigMap
metadata: {name: default-dcm-config, namespace: kube-amd-gpu}
data:
  config.json: >-
    {"gpu-config-profiles": {
    "spx": {"profiles": [{"computePartition": "SPX", "memoryPartition": "NPS1", "numGPUsAssigned": 8}]},
    "cpx": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 8}]}}}
---
kind: ResourceQuota
metadata: {name: gpus, namespace: vision}
spec: {hard: {limits.nvidia.com/gpumem: 20480}}
---
kind: Pod
metadata: {namespace: research, name: finetune}
spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 18000}}}]}
---
kind: Pod
metadata: {namespace: research, name: too-wide}
spec: {containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 8}}}]}
---
kind: Pod
metadata: {namespace: vision, name: over-quota}
spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144}}}]}
---
kind: Pod
metadata: {namespace: serving, name: whole-gpu, annotations: {gpuberth.io/min-device-memory: 128Gi}}
spec: {containers: [{name: main, resources: {limits: {amd.com/gpu: 1}}}]}
---
kind: Pod
metadata: {namespace: research, name: untolerated}
spec: {containers: [{name: main, resources: {limits: {hygon.com/dcunum: 1}}}]}
