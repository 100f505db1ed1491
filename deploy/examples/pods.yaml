# The pods of `berth demo`.
apiVersion: batch/v1
kind: Job
metadata:
  name: mnist
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: ubuntu
          command: [printenv, ALIYUN_COM_GPU_MEM_CONTAINER, ALIYUN_COM_GPU_MEM_DEV]
          resources:
            limits: {aliyun.com/gpu-mem: 4}
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {aliyun.com/gpu-mem: 12}
---
# The node has this much free in all, but on no one card.
apiVersion: v1
kind: Pod
metadata:
  name: too-wide
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {aliyun.com/gpu-mem: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: training
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {birentech.com/gpu: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: pinned
  annotations: {birentech.com/use-gpuuuid: card_3}
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {birentech.com/gpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: inference
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {birentech.com/1-2-gpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: embedding
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6144, nvidia.com/gpucores: 30}
---
# Both AMD nodes would do, and the smaller partition wins.
apiVersion: v1
kind: Pod
metadata:
  name: small-model
  annotations: {gpuberth.io/min-device-memory: 20Gi}
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {amd.com/gpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: large-model
  annotations: {gpuberth.io/min-device-memory: 100Gi}
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {amd.com/gpu: 1}
