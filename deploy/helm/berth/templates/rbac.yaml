{{- /* Takes the root, the binding's suffix, its namespace or nothing, and the role's kind and name. */ -}}
{{- define "berth.binding" }}
{{- $root := index . 0 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not (index . 2) }}Cluster{{ end }}RoleBinding
{{ include "berth.metadataIn" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 3 }}, name: {{ index . 4 | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "berth.name" $root }}, namespace: {{ quote $root.Release.Namespace }}}
{{- end }}

{{- $name := include "berth.name" . }}
{{- $repartitions := get .Values.settings "repartition-on-demand" }}
{{- $amdNamespaces := .Values.rbac.amdNamespaces }}
{{- if lookup "v1" "Namespace" "" "kube-amd-gpu" }}
{{- $amdNamespaces = append $amdNamespaces "kube-amd-gpu" }}
{{- end }}
{{- with get .Values.settings "amd-profiles" }}
{{- $amdNamespaces = splitList "/" . | first | append $amdNamespaces }}
{{- end }}
{{- if and $repartitions (not $amdNamespaces) }}
{{- fail "settings.repartition-on-demand needs rbac.amdNamespaces: the namespace of AMD's operator, usually kube-amd-gpu" }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
{{ include "berth.metadata" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "berth.metadataIn" (list . "" "") }}
rules:
  # Patches carry a pod's intent and finalizer, and the node lock of HAMi's plugins.
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/binding, events], verbs: [create]}
  # The totals of share resources, such as nvidia.com/gpumem.
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [resourcequotas, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [amd.com], resources: [deviceconfigs], verbs: [list, watch]}
  {{- if eq (get .Values.settings "automatic-defrag" | toString) "true" }}
  # Whether a pod that is marked as movable would be replaced, and could run elsewhere.
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  - {apiGroups: [""], resources: [replicationcontrollers, persistentvolumes], verbs: [get]}
  {{- end }}
  {{- if or $repartitions (ne (toString .Values.rbac.evict) "false") }}
  # Preemption, moves and repartitions.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  {{- end }}
{{- include "berth.binding" (list . "" "" "ClusterRole" $name) }}

{{- /* kube-system holds gpushare's lists of unhealthy cards. */}}
{{- range prepend $amdNamespaces "kube-system" | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "berth.metadataIn" (list $ "-reader" .) }}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  {{- if and $repartitions (has . $amdNamespaces) }}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  {{- end }}
{{- include "berth.binding" (list $ "-reader" . "Role" (print $name "-reader")) }}
{{- end }}

{{- if eq .Values.mode "second" }}
{{- include "berth.binding" (list . "-scheduler" "" "ClusterRole" "system:kube-scheduler") }}
{{- include "berth.binding" (list . "-volumes" "" "ClusterRole" "system:volume-scheduler") }}
{{- include "berth.binding" (list . "-authentication" "kube-system" "Role" "extension-apiserver-authentication-reader") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "berth.metadataIn" (list . "-lease" .Release.Namespace) }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
{{- include "berth.binding" (list . "-lease" .Release.Namespace "Role" (print $name "-lease")) }}
{{- end }}
