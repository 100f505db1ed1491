{{- /* On unless it is false, because --reuse-values leaves out the values that an older chart did not have. */}}
{{- if and (eq .Values.mode "second") (ne (toString (.Values.flowSchema).enabled) "false") }}
# Kubernetes keeps a queue for leader election, but only for accounts in kube-system. Without this, the scheduler's
# lease would wait in one queue with its own and Berth's requests, and could run out in a burst.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "berth.metadataIn" (list . "-leader-election" "") }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 200
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: {{ include "berth.name" . }}, namespace: {{ quote .Release.Namespace }}}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [{{ quote .Release.Namespace }}]
{{- end }}
