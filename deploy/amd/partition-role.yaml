# The rights that the `berth partition` commands need. Bind it to whoever runs them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-partition
rules:
  # list and plan
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods, configmaps], verbs: [list]}
  - {apiGroups: [amd.com], resources: [deviceconfigs], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [list]}
  # apply and revert
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [list, create]}
  # tolerations
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [patch]}
