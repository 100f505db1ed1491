{{- /* On unless it is false, because --reuse-values leaves out the values that an older chart did not have. */}}
{{- if ne (toString (.Values.releasePods).enabled) "false" }}
{{- $name := print (include "berth.name" .) "-release-pods" }}
{{- $metadata := include "berth.metadataIn" (list . "-release-pods" .Release.Namespace) }}
{{- $clusterMetadata := include "berth.metadataIn" (list . "-release-pods" "") }}
# An uninstall takes the replicas' rights away before they can release the pods that they hold, so this Job does it.
# It also takes Berth's marks off the nodes.
apiVersion: v1
kind: ServiceAccount
{{ $metadata }}
  {{- include "berth.afterUninstall" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ $clusterMetadata }}
  {{- include "berth.afterUninstall" 0 | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ $clusterMetadata }}
  {{- include "berth.afterUninstall" 1 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
{{ $metadata }}
  {{- include "berth.afterUninstall" 2 | nindent 2 }}
spec:
  backoffLimit: 3
  # Less than Helm's 5 minutes, so that Helm sees it fail and removes its rights.
  activeDeadlineSeconds: 240
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels:
        {{- /* Under another name, so that no Service or budget of a later release takes it for a replica. */}}
        {{- $own := dict "app.kubernetes.io/name" "berth-release-pods" "gpuberth.io/webhook" "ignore" }}
        {{- merge $own (include "berth.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- /* The chart's own class is gone by then. */}}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      enableServiceLinks: false
      {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: release-pods
          image: {{ include "berth.image" (list .Values.image .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [release-pods]
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          {{- include "berth.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
{{- end }}
