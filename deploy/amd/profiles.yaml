# Partition profiles for nodes of eight MI300X or MI325X.
# Any later change to config.json makes DCM run again on every labelled node, so list all that you may need now.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-manager-config
  namespace: kube-amd-gpu
data:
  config.json: |
    {
      "gpu-config-profiles": {
        "spx": {"profiles": [{"computePartition": "SPX", "memoryPartition": "NPS1", "numGPUsAssigned": 8}]},
        "dpx": {"profiles": [{"computePartition": "DPX", "memoryPartition": "NPS2", "numGPUsAssigned": 8}]},
        "cpx": {"profiles": [{"computePartition": "CPX", "memoryPartition": "NPS4", "numGPUsAssigned": 8}]}
      }
    }
