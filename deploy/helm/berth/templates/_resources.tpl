{{/*
JSON with "managed", the scheduler's managedResources, and "domains", under which any other resource name is a mistake
that the webhook explains. As in Berth, a declaration under a shipped name changes only the fields that it gives.
*/}}
{{- define "berth.resources" -}}
{{- $shipped := .Files.Get "files/vendors.yaml" | fromYaml -}}
{{- $vendors := dict -}}
{{- range concat $shipped.declared (.Values.settings.vendors | default list) -}}
  {{- $vendor := get $vendors .name | default dict -}}
  {{- range $field, $value := . -}}
    {{- $_ := set $vendor $field $value -}}
  {{- end -}}
  {{- $_ := set $vendors .name $vendor -}}
{{- end -}}
{{- $managed := list -}}
{{- $domains := list -}}
{{- range $name, $vendor := $vendors -}}
  {{- $count := required (printf "settings.vendors: %s lacks count, its resource name" $name) $vendor.count -}}
  {{- $managed = append $managed (dict "name" $count) -}}
  {{- range $vendor.splits -}}
    {{- $managed = append $managed (dict "name" .) -}}
  {{- end -}}
  {{- range $field := list "memory" "memory-percent" "cores" "priority" -}}
    {{- with get $vendor $field -}}
      {{- $managed = append $managed (dict "name" . "ignoredByScheduler" true) -}}
    {{- end -}}
  {{- end -}}
  {{- with $vendor.replicas -}}
    {{- $managed = append $managed (dict "name" .) -}}
  {{- end -}}
  {{- if has "no-other-resources" ($vendor.quirks | default list) -}}
    {{- $domains = append $domains (regexFind "^[^/]*/" $count) -}}
  {{- end -}}
{{- end -}}
{{- range $shipped.builtIn -}}
  {{- $managed = append $managed (dict "name" .) -}}
{{- end -}}
{{- dict "managed" $managed "domains" $domains | toJson -}}
{{- end }}

{{/* CEL: whether the pod asks for a device. Kubernetes requires a limit for every extended resource. */}}
{{- define "berth.asksForDevices" -}}
{{- $resources := include "berth.resources" . | fromJson -}}
{{- $names := list -}}
{{- range $resources.managed }}{{ $names = append $names .name }}{{ end -}}
(object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,
  has(c.resources) && has(c.resources.limits) && c.resources.limits.exists(r,
    (r in {{ toJson $names }}{{ range $resources.domains }} || r.startsWith({{ toJson . }}){{ end }})
    && string(c.resources.limits[r]) != "0"))
{{- end }}

{{- define "berth.notOptedOut" -}}
matchExpressions:
  - {key: gpuberth.io/webhook, operator: NotIn, values: [ignore]}
  - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
{{- end }}
