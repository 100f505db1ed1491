{{- define "berth.name" -}}
{{- ternary .Release.Name (print .Release.Name "-berth") (contains "berth" .Release.Name) | trunc 48 | trimSuffix "-" -}}
{{- end }}

{{- define "berth.selector" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "berth.labels" -}}
{{ include "berth.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root, a suffix for the name, and a namespace, which is empty for a cluster-wide object. */}}
{{- define "berth.metadataIn" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ include "berth.name" $root }}{{ index . 1 }}
  {{- with index . 2 }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "berth.labels" $root | nindent 4 }}
{{- end }}

{{- define "berth.metadata" -}}
{{ include "berth.metadataIn" (list . "" .Release.Namespace) }}
{{- end }}

{{- define "berth.host" -}}
{{ include "berth.name" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{/* Takes an image's values and the tag to use when they give none. */}}
{{- define "berth.image" -}}
{{- $image := index . 0 -}}
{{- if $image.digest -}}
{{ $image.repository }}@{{ $image.digest }}
{{- else -}}
{{ $image.repository }}:{{ $image.tag | default (index . 1) }}
{{- end -}}
{{- end }}

{{/* A comma list, with the name that pods are routed to first. */}}
{{- define "berth.schedulers" -}}
{{- $name := .Values.scheduler.name | default (ternary "berth" "default-scheduler" (eq .Values.mode "second")) -}}
{{- $names := prepend .Values.scheduler.aliases $name | uniq -}}
{{- if and (eq .Values.mode "second") (has "default-scheduler" $names) -}}
{{- fail "scheduler.name, scheduler.aliases: a second scheduler called default-scheduler would race the cluster's own. Use mode=existing for that" -}}
{{- end -}}
{{- join "," $names -}}
{{- end }}

{{/* Not empty when some listener needs a certificate. */}}
{{- define "berth.needsTls" -}}
{{- if or .Values.webhook.enabled (eq .Values.mode "existing") }}true{{ end -}}
{{- end }}

{{- define "berth.tlsSecret" -}}
{{- if eq .Values.certificates.source "secret" -}}
{{ required "certificates.secretName is required with certificates.source=secret" .Values.certificates.secretName }}
{{- else -}}
{{ include "berth.name" . }}-tls
{{- end -}}
{{- end }}

{{- define "berth.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The annotations of a post-delete hook that leaves nothing behind. Takes its place in their order. */}}
{{- define "berth.afterUninstall" -}}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end }}

{{/*
Seconds for a replica to stop: shutdown-grace for its binds, 15 to release the pods that it holds, 5 for the preStop
hook, and 25 for the scheduler, which ends first, and to spare.
*/}}
{{- define "berth.terminationGrace" -}}
{{- $grace := get .Values.settings "shutdown-grace" | default "15s" | toString | lower | nospace -}}
{{- $seconds := 45 -}}
{{- range $unit, $length := dict "h" 3600 "m" 60 "s" 1 -}}
  {{- $seconds = regexFind (print "[0-9]+" $unit) $grace | trimSuffix $unit | atoi | mul $length | add $seconds -}}
{{- end -}}
{{- max 60 $seconds -}}
{{- end }}
