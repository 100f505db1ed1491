{{/*
JSON with "managed", the scheduler's managedResources, and "domains", under which any other resource name is a mistake
that the webhook explains. As in Berth, a declaration under a shipped name changes only the fields that it gives.
*/}}
{{- define "berth.resources" -}}
{{- $shipped := .Files.Get "files/vendors.yaml" | fromYaml -}}
{{- $vendors := dict -}}
{{- range $vendor := $shipped.declared -}}
  {{- if and $vendor.replicas (contains (toJson $vendor.replicas) (toJson $.Values.settings.vendors)) -}}
    {{- $_ := unset $vendor "replicas" -}}
  {{- end -}}
{{- end -}}
{{- range concat $shipped.declared (.Values.settings.vendors | default list) -}}
  {{- $vendor := get $vendors .name | default dict -}}
  {{- range $field, $value := . -}}
    {{- $_ := set $vendor $field $value -}}
  {{- end -}}
  {{- $_ := set $vendors .name $vendor -}}
{{- end -}}
{{- $builtIn := dict "aliyun.com/" "gpushare" "amd.com/" "amd" -}}
{{- $known := concat (keys $vendors) (values $builtIn) | sortAlpha -}}
{{- $disabled := get .Values.settings "disabled-vendors" | default "" | nospace | splitList "," | compact -}}
{{- range $disabled -}}
  {{- if not (has . $known) -}}
    {{- fail (printf "settings.disabled-vendors: %q is not one of %s" . (join ", " $known)) -}}
  {{- end -}}
  {{- $_ := unset $vendors . -}}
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
  {{- if not (has (get $builtIn (regexFind "^[^/]*/" .)) $disabled) -}}
    {{- $managed = append $managed (dict "name" .) -}}
  {{- end -}}
{{- end -}}
{{- if not $managed -}}
  {{- fail "settings.disabled-vendors leaves no vendor" -}}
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

{{- define "berth.listedNamespaces" -}}
- {key: kubernetes.io/metadata.name, operator: In, values: {{ uniq .Values.namespaces | toJson }}}
{{- end }}

{{/* A listed namespace may carry HAMi's opt-out, which keeps HAMi's webhook out of a trial. */}}
{{- define "berth.namespaceSelector" -}}
{{- if .Values.namespaces -}}
matchExpressions:
  {{ include "berth.listedNamespaces" . }}
  - {key: gpuberth.io/webhook, operator: NotIn, values: [ignore]}
{{- else -}}
{{ include "berth.notOptedOut" . }}
{{- end -}}
{{- end }}
