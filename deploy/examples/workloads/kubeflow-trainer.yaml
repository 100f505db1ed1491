# Kubeflow's trainer in both of its forms: a TrainJob with its runtime, and the older PyTorchJob.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: torch}
spec:
  mlPolicy: {numNodes: 1, torch: {}}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                spec:
                  containers: [{name: node, image: pytorch/pytorch}]
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: adapt}
spec:
  runtimeRef: {name: torch}
  trainer:
    numNodes: 2
    command: [torchrun, adapt.py]
    resourcesPerNode:
      limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: distill}
spec:
  pytorchReplicaSpecs:
    Master:
      template:
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch
              resources:
                limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: pytorch
              image: pytorch/pytorch
              resources:
                limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}
