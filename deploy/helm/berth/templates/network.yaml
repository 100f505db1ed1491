{{- $ports := list (dict "name" "status" "port" 8766 "from" .Values.networkPolicy.metricsFrom) }}
{{- if eq .Values.mode "existing" }}
{{- $ports = append $ports (dict "name" "verbs" "port" 8765 "from" .Values.networkPolicy.verbsFrom) }}
{{- end }}
{{- if .Values.webhook.enabled }}
{{- $ports = append $ports (dict "name" "webhook" "port" .Values.webhook.port "from" .Values.networkPolicy.webhookFrom) }}
{{- end }}
apiVersion: v1
kind: Service
{{ include "berth.metadata" . }}
spec:
  selector:
    {{- include "berth.selector" . | nindent 4 }}
  ports:
    {{- range $ports }}
    - {name: {{ .name }}, port: {{ .port }}}
    {{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "berth.metadata" . }}
spec:
  podSelector:
    matchLabels:
      {{- include "berth.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $ports }}
    - ports: [{port: {{ .port }}}]
      {{- with .from }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
