{{/* Takes the root and the authority in PEM, which is empty when cert-manager injects it. */}}
{{- define "berth.webhook" }}
{{- $authority := index . 1 }}
{{- with index . 0 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "berth.metadataIn" (list . "" "") }}
  {{- if not $authority }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ include "berth.name" . }}-tls
  {{- end }}
webhooks:
  - name: pods.gpuberth.io
    admissionReviewVersions: [v1]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    failurePolicy: {{ .Values.webhook.failurePolicy }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    clientConfig:
      service:
        name: {{ include "berth.name" . }}
        namespace: {{ quote .Release.Namespace }}
        port: {{ .Values.webhook.port }}
        path: /admit
      {{- with $authority }}
      caBundle: {{ b64enc . }}
      {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
    namespaceSelector:
      {{- include "berth.namespaceSelector" . | nindent 6 }}
    objectSelector:
      {{- include "berth.notOptedOut" . | nindent 6 }}
    # The API server decides these itself, so an outage of Berth holds up no other pod.
    matchConditions:
      - name: asks-for-devices
        expression: |-
          {{- include "berth.asksForDevices" . | nindent 10 }}
      - name: names-no-other-scheduler
        expression: |-
          object.spec.?schedulerName.orValue("default-scheduler") in {{ include "berth.schedulers" . | splitList "," | concat (list "default-scheduler") | uniq | toJson }}
      - name: is-no-mirror-pod
        expression: '!("system:nodes" in request.userInfo.?groups.orValue([]))'
{{- end }}
{{- end }}
