apiVersion: apps/v1
kind: Deployment
{{ include "berth.metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "berth.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "berth.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum }}
        kubectl.kubernetes.io/default-container: berth
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "berth.name" . }}
      priorityClassName: {{ .Values.priorityClassName | default (include "berth.name" .) }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ include "berth.terminationGrace" . }}
      {{- with pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "berth.selector" . | nindent 14 }}
      {{- if eq .Values.mode "second" }}
      # As a sidecar, Berth is ready before the scheduler can take the lease, and answers until it has given it up.
      initContainers:
        - restartPolicy: Always
          {{- include "berth.container" . | nindent 10 }}
      containers:
        - name: kube-scheduler
          {{- $version := print "v" (regexFind "[0-9]+\\.[0-9]+\\.[0-9]+" .Capabilities.KubeVersion.Version) }}
          image: {{ include "berth.image" (list .Values.scheduler.image $version) | quote }}
          imagePullPolicy: {{ .Values.scheduler.image.pullPolicy }}
          command: [kube-scheduler]
          args:
            - --config=/etc/berth/config/scheduler.yaml
            - --bind-address=$(POD_IP)
            {{- with .Values.scheduler.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
          readinessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 10259, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.scheduler.resources | nindent 12 }}
          {{- include "berth.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/berth/config, readOnly: true}
      {{- else }}
      containers:
        - {{ include "berth.container" . | indent 10 | trim }}
      {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "berth.name" . }}}
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        {{- if include "berth.needsTls" . }}
        - name: tls
          secret: {secretName: {{ include "berth.tlsSecret" . }}}
        {{- end }}
{{- if not .Values.priorityClassName }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
{{ include "berth.metadataIn" (list . "" "") }}
value: 1000000000
description: For Berth itself, which device pods cannot be scheduled without.
{{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "berth.metadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "berth.selector" . | nindent 6 }}
{{- end }}
