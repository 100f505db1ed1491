{{- if (.Values.scaleUp).enabled }}
{{- $namespace := print (include "berth.name" .) "-scale-up" }}
# It holds nothing but placeholder pods, so removing it withdraws every request for a node.
apiVersion: v1
kind: Namespace
{{ include "berth.metadataIn" (list . "-scale-up" "") }}
    pod-security.kubernetes.io/enforce: restricted
    gpuberth.io/webhook: ignore
    hami.io/webhook: ignore
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "berth.metadataIn" (list . "-scale-up" $namespace) }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [create, delete]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
{{- include "berth.binding" (list . "-scale-up" $namespace "Role" $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.metadataIn" (list . "-scale-up" "") }}
rules:
  # A new node must be where the waiting pod's volumes are.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get]}
{{- include "berth.binding" (list . "-scale-up" "" "ClusterRole" $namespace) }}
{{- end }}
