# KServe: two predictors on shares of cards, behind a transformer that needs none.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: summarize
  annotations: {nvidia.com/use-gputype: A10}
spec:
  predictor:
    minReplicas: 2
    maxReplicas: 6
    model:
      modelFormat: {name: huggingface}
      storageUri: s3://models/summarize
      resources:
        limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}
  transformer:
    containers:
      - name: kserve-container
        image: example.com/summarize-transformer
        resources:
          limits: {cpu: "1", memory: 1Gi}
