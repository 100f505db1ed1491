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
