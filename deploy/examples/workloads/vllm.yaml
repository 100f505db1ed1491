# A model server in the shape that vLLM's Helm chart renders: a Deployment, its Service, and a claim for the weights.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: chat-weights}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 40Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: chat}
spec:
  selector: {app: chat}
  ports: [{port: 80, targetPort: api}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chat}
spec:
  replicas: 3
  selector: {matchLabels: {app: chat}}
  template:
    metadata:
      labels: {app: chat}
    spec:
      initContainers:
        - name: wait-for-weights
          image: busybox
          command: [sh, -c, "until test -e /data/config.json; do sleep 5; done"]
          volumeMounts: [{name: weights, mountPath: /data}]
      containers:
        - name: vllm
          image: vllm/vllm-openai
          args: [--model, /data]
          ports: [{name: api, containerPort: 8000}]
          resources:
            requests: {cpu: "4", memory: 16Gi}
            limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 6000}
          volumeMounts: [{name: weights, mountPath: /data}]
      volumes: [{name: weights, persistentVolumeClaim: {claimName: chat-weights}}]
