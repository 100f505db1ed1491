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
      - {{ include "berth.extenderAddress" . | indent 8 | trim }}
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
      {{- if .Values.scheduler.scoreCpuPods }}
      - {{ include "berth.extenderAddress" . | indent 8 | trim }}
        prioritizeVerb: prioritize-cpu-pods
        weight: 1
        nodeCacheCapable: true
        ignorable: true
        httpTimeout: 250ms
      {{- end }}
