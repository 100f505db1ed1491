{{- $second := eq .Values.mode "second" -}}
apiVersion: v1
kind: ConfigMap
{{ include "berth.metadata" . }}
data:
  settings.yaml: |
    {{- toYaml .Values.settings | nindent 4 }}
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    {{- if $second }}
    leaderElection:
      leaderElect: true
      resourceName: {{ include "berth.name" . }}
      resourceNamespace: {{ quote .Release.Namespace }}
    {{- end }}
    percentageOfNodesToScore: 100
    profiles:
      {{- range include "berth.schedulers" . | splitList "," }}
      - {{ merge (dict "schedulerName" .) (include "berth.profile" $ | fromYaml) | toYaml | indent 8 | trim }}
      {{- end }}
    extenders:
      {{- if $second }}
      - urlPrefix: http://127.0.0.1:8765
      {{- else }}
      - urlPrefix: https://{{ include "berth.host" . }}:8765
        enableHTTPS: true
        tlsConfig:
          serverName: {{ include "berth.host" . }}
          caFile: /etc/berth/ca.crt
          certFile: /etc/berth/tls.crt
          keyFile: /etc/berth/tls.key
      {{- end }}
        filterVerb: filter
        prioritizeVerb: prioritize
        bindVerb: bind
        preemptVerb: preempt
        weight: 1
        nodeCacheCapable: true
        ignorable: false
        httpTimeout: {{ get .Values.settings "scheduler-timeout" | default "30s" }}
        managedResources:
          {{- range (include "berth.resources" . | fromJson).managed }}
          - name: {{ .name }}
            {{- if .ignoredByScheduler }}
            ignoredByScheduler: true
            {{- end }}
          {{- end }}
