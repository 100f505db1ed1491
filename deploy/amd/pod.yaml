# Takes the smallest partition that has 20 GiB. Add schedulerName if Berth runs as a second scheduler.
apiVersion: v1
kind: Pod
metadata:
  name: small-model
  annotations:
    gpuberth.io/min-device-memory: 20Gi
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: rocm/rocm-terminal
      command: [rocminfo]
      resources:
        limits:
          amd.com/gpu: 1
