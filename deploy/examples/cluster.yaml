# The cluster of `berth demo`: nodes as each vendor's plugin publishes them, and a pod that is already running.
apiVersion: v1
kind: Node
metadata:
  name: biren-whole
  labels: {birentech.com: gpu}
  annotations:
    hami.io/node-biren-register: >-
      [{"id":"card_0","count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_1","index":1,"count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_2","index":2,"count":1,"devmem":65024,"type":"Biren166M","health":true},
      {"id":"card_3","index":3,"count":1,"devmem":65024,"type":"Biren166M","health":true}]
status:
  capacity: {cpu: "64", memory: 512Gi, pods: "110", birentech.com/gpu: "4"}
---
apiVersion: v1
kind: Node
metadata:
  name: biren-halves
  labels: {birentech.com: gpu}
  annotations:
    hami.io/node-biren-register: >-
      [{"id":"card_0","count":1,"devmem":32512,"type":"Biren166M","health":true},
      {"id":"card_1","count":1,"devmem":32512,"type":"Biren166M","health":true}]
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", birentech.com/1-2-gpu: "2"}
---
apiVersion: v1
kind: Node
metadata:
  name: alibaba
  labels: {gpushare: "true", ack.node.gpu.schedule: share}
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", aliyun.com/gpu-mem: "48", aliyun.com/gpu-count: "3"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: unhealthy-gpu-alibaba, namespace: kube-system}
data: {gpus: "2"}
---
apiVersion: v1
kind: Node
metadata:
  name: nvidia
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id":"GPU-a","count":10,"devmem":24576,"devcore":100,"type":"NVIDIA A10","mode":"hami-core","health":true},
      {"id":"GPU-b","index":1,"count":10,"devmem":24576,"devcore":100,"type":"NVIDIA A10","mode":"hami-core","health":true}]
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", nvidia.com/gpu: "20"}
---
# One MI300X in eight partitions, and one that is whole.
apiVersion: v1
kind: Node
metadata:
  name: amd-split
  labels:
    amd.com/gpu.device-id: 74a1
    dcm.amd.com/gpu-config-profile: cpx
    dcm.amd.com/gpu-config-profile-state: success
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", amd.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: amd-whole
  labels: {amd.com/gpu.device-id: 74a1, amd.com/gpu.vram: 192G}
status:
  capacity: {cpu: "32", memory: 256Gi, pods: "110", amd.com/gpu: "1"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config-manager-config, namespace: kube-amd-gpu}
data:
  config.json: |
    {"gpu-config-profiles": {
      "cpx": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 1}]}}}
---
# Placed by the gpushare extender, and adopted from its annotations.
apiVersion: v1
kind: Pod
metadata:
  name: adopted
  annotations: {ALIYUN_COM_GPU_MEM_IDX: "0", ALIYUN_COM_GPU_MEM_ASSIGNED: "true"}
spec:
  nodeName: alibaba
  containers:
    - name: main
      image: ubuntu
      resources:
        limits: {aliyun.com/gpu-mem: 6}
status: {phase: Running}
