# For AMD's GPU Operator, with the driver already on the nodes.
# If you have a DeviceConfig, add only the configManager block to it.
apiVersion: amd.com/v1alpha1
kind: DeviceConfig
metadata:
  name: gpus
  namespace: kube-amd-gpu
spec:
  selector:
    feature.node.kubernetes.io/amd-gpu: "true"
  driver:
    enable: false
  devicePlugin:
    enableNodeLabeller: true
    # Needed for profiles that leave a node's GPUs in different modes. Pods then ask for amd.com/cpx_nps4 and so on.
    # devicePluginArguments:
    #   resource_naming_strategy: mixed
  configManager:
    enable: true
    image: rocm/device-config-manager:v1.3.0
    config:
      name: config-manager-config
