{{/* Berth's container. Ports are numbers everywhere, because older Services cannot resolve a sidecar's port names. */}}
{{- define "berth.container" -}}
{{- $existing := eq .Values.mode "existing" -}}
{{- $_ := required "image.repository is required: build and push the image as docs/install.md shows" .Values.image.repository -}}
name: berth
image: {{ include "berth.image" (list .Values.image .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args:
  - serve
  - --config=/etc/berth/config/settings.yaml
  - --status-listen=[$(POD_IP)]:8766
  {{- if $existing }}
  - --listen=[$(POD_IP)]:8765
  - --tls-cert=/etc/berth/tls/tls.crt
  - --tls-key=/etc/berth/tls/tls.key
  - --tls-client-ca=/etc/berth/tls/ca.crt
  {{- else }}
  - --listen=127.0.0.1:8765
  {{- end }}
  {{- if .Values.webhook.enabled }}
  - --webhook-listen=[$(POD_IP)]:{{ .Values.webhook.port }}
  - --webhook-tls-cert=/etc/berth/tls/tls.crt
  - --webhook-tls-key=/etc/berth/tls/tls.key
  {{- end }}
  {{- /* Also without the webhook: they tell Berth which waiting pods are its own. */}}
  - --webhook-schedulers={{ include "berth.schedulers" . }}
  {{- if (.Values.scaleUp).enabled }}
  - --scale-up-namespace={{ include "berth.name" . }}-scale-up
  {{- end }}
env:
  - name: POD_IP
    valueFrom: {fieldRef: {fieldPath: status.podIP}}
  {{- with .Values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
ports:
  - {name: status, containerPort: 8766}
  {{- if $existing }}
  - {name: verbs, containerPort: 8765}
  {{- end }}
  {{- if .Values.webhook.enabled }}
  - {name: webhook, containerPort: {{ .Values.webhook.port }}}
  {{- end }}
startupProbe:
  httpGet: {path: /readyz, port: 8766}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 300
readinessProbe:
  httpGet: {path: /readyz, port: 8766}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {path: /healthz, port: 8766}
  timeoutSeconds: 5
  failureThreshold: 6
lifecycle:
  # Keeps answering until the Service has stopped sending calls here.
  preStop: {sleep: {seconds: 5}}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
{{ include "berth.containerSecurity" . }}
volumeMounts:
  - {name: config, mountPath: /etc/berth/config, readOnly: true}
  - {name: tmp, mountPath: /tmp}
  {{- if include "berth.needsTls" . }}
  - {name: tls, mountPath: /etc/berth/tls, readOnly: true}
  {{- end }}
{{- end }}
