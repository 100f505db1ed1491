# 3,000 MiB and 30% of the cores of one NVIDIA card.
apiVersion: v1
kind: Pod
metadata:
  name: first
spec:
  containers:
    - name: main
      image: ubuntu
      command: [sleep, infinity]
      resources:
        limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 3000, nvidia.com/gpucores: 30}
