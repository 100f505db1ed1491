{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "berth.metadata" . }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # The alerts look for the job "berth", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "berth.selector" . | nindent 6 }}
  endpoints:
    - port: status
      interval: {{ .Values.serviceMonitor.interval }}
      honorLabels: true
      {{- if eq (get .Values.settings "hami-metrics" | toString | trim | lower) "true" }}
      # HAMi's series can take longer than the default of 10s. A timeout may not exceed the interval.
      scrapeTimeout: {{ .Values.serviceMonitor.interval }}
      {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "berth.metadata" . }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "berth.metadataIn" (list . "-dashboard" .Release.Namespace) }}
    {{- with .Values.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  berth.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
