{{- if .Values.admissionPolicy.enabled }}
{{- $name := include "berth.name" . }}
{{- $users := append .Values.admissionPolicy.exemptUsers (printf "system:serviceaccount:%s:%s" .Release.Namespace $name) }}
{{- $exempt := printf "request.userInfo.username in %s || request.userInfo.?groups.orValue([]).exists(g, g in %s)" (toJson $users) (toJson (append .Values.admissionPolicy.exemptGroups "system:nodes")) }}
# A Binding is no update of the pod, so bind is never held up here. Neither are the plugins, whose keys are not guarded.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "berth.metadataIn" (list . "-record" "") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- if .Values.namespaces }}
    namespaceSelector:
      matchExpressions:
        {{ include "berth.listedNamespaces" . }}
    {{- end }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status]}
  matchConditions:
    - name: is-not-exempt
      expression: |-
        !({{ $exempt }})
  variables:
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - expression: |-
        oldObject.spec.?nodeName.orValue("") == ""
        || variables.before[?"gpuberth.io/allocation"] == variables.after[?"gpuberth.io/allocation"]
      reason: Forbidden
      message: >-
        gpuberth.io/allocation records the devices that this pod holds, and only Berth writes it;
        to get other devices, delete the pod and create it again
    - expression: |-
        !("gpuberth.io/intent" in variables.after)
        || variables.before[?"gpuberth.io/intent"] == variables.after[?"gpuberth.io/intent"]
      reason: Forbidden
      message: gpuberth.io/intent is this pod's place in the queue for a node, and only Berth writes it; leave it out
    - expression: |-
        ["gpuberth.io/room-plan", "gpuberth.io/group-plan"].all(key,
          !(key in variables.after) || variables.before[?key] == variables.after[?key])
      reason: Forbidden
      message: gpuberth.io/room-plan and gpuberth.io/group-plan keep room on nodes, and only Berth writes them; leave them out
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "berth.metadataIn" (list . "-node-name" "") }}
spec:
  failurePolicy: Fail
  matchConstraints:
    # The label on a pod does not count here, since its owner could set it.
    namespaceSelector:
      {{- include "berth.namespaceSelector" . | nindent 6 }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  matchConditions:
    - name: names-a-node
      expression: object.spec.?nodeName.orValue("") != ""
    - name: is-not-exempt
      expression: |-
        !({{ $exempt }})
  validations:
    - expression: |-
        !{{ include "berth.asksForDevices" . | indent 8 | trim }}
      reason: Forbidden
      messageExpression: |-
        "spec.nodeName skips the scheduler, so no device would be chosen for this pod; write nodeSelector: "
        + "{kubernetes.io/hostname: " + object.spec.nodeName + "} instead. "
        + "To allow it, an administrator can label the namespace gpuberth.io/webhook=ignore, "
        + "which also turns off Berth's webhook there"
{{- range list "-record" "-node-name" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "berth.metadataIn" (list $ . "") }}
spec:
  policyName: {{ $name }}{{ . }}
  validationActions: {{ toJson $.Values.admissionPolicy.actions }}
{{- end }}
{{- end }}
