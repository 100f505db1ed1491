{{/*
The fields that every profile of the scheduler has. Kubernetes' default spread gives each replica a node of its own,
and outweighs Berth's packing, so a second scheduler keeps only the part over zones.
*/}}
{{- define "berth.profile" -}}
{{- $profile := deepCopy (.Values.scheduler.profile | default dict) -}}
{{- $plugins := $profile.pluginConfig | default list -}}
{{- $zones := dict "maxSkew" 5 "topologyKey" "topology.kubernetes.io/zone" "whenUnsatisfiable" "ScheduleAnyway" -}}
{{- $spread := toString .Values.scheduler.spreadOverNodes -}}
{{- $args := dict -}}
{{- if eq $spread "true" -}}
  {{- $args = dict "defaultingType" "System" -}}
{{- else if or (eq $spread "false") (eq .Values.mode "second") -}}
  {{- $args = dict "defaultingType" "List" "defaultConstraints" (list $zones) -}}
{{- end -}}
{{- range $plugins -}}
  {{- if eq (toString .name) "PodTopologySpread" }}{{ $args = dict }}{{ end -}}
{{- end -}}
{{- if $args -}}
  {{- $_ := set $profile "pluginConfig" (append $plugins (dict "name" "PodTopologySpread" "args" $args)) -}}
{{- end -}}
{{- toYaml $profile -}}
{{- end }}

{{/* How the scheduler reaches Berth, in each of its extender entries. */}}
{{- define "berth.extenderAddress" -}}
{{- if eq .Values.mode "second" -}}
urlPrefix: http://127.0.0.1:8765
{{- else -}}
urlPrefix: https://{{ include "berth.host" . }}:8765
enableHTTPS: true
tlsConfig:
  serverName: {{ include "berth.host" . }}
  caFile: /etc/berth/ca.crt
  certFile: /etc/berth/tls.crt
  keyFile: /etc/berth/tls.key
{{- end }}
{{- end }}
