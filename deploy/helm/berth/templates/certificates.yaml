{{- /* The webhook is rendered from here, because each template that made an authority would make a different one. */}}
{{- $name := include "berth.name" . }}
{{- $host := include "berth.host" . }}
{{- $authority := "" }}
{{- /* Suffixes of the Secrets to issue, with the name in each certificate. */}}
{{- $leaves := dict "-tls" $host }}
{{- if eq .Values.mode "existing" }}
{{- $_ := set $leaves "-scheduler-tls" "kube-scheduler" }}
{{- end }}

{{- if not (include "berth.needsTls" .) }}
{{- else if eq .Values.certificates.source "helm" }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (print $name "-ca")).data }}
{{- $ca := dict }}
{{- if $kept }}
{{- $ca = buildCustomCert (get $kept "tls.crt") (get $kept "tls.key") }}
{{- else }}
{{- $ca = genCA (print $name "-ca") 3650 }}
{{- end }}
{{- $authority = $ca.Cert }}
---
apiVersion: v1
kind: Secret
{{ include "berth.metadataIn" (list . "-ca" .Release.Namespace) }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc $ca.Cert }}
  tls.key: {{ b64enc $ca.Key }}
{{- range $suffix, $subject := $leaves }}
{{- $data := (lookup "v1" "Secret" $.Release.Namespace (print $name $suffix)).data | default dict }}
{{- if ne (get $data "ca.crt") (b64enc $ca.Cert) }}
{{- $issued := genSignedCert (trunc 64 $subject) nil (list $subject) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $issued.Cert) "tls.key" (b64enc $issued.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
{{ include "berth.metadataIn" (list $ $suffix $.Release.Namespace) }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}

{{- else if eq .Values.certificates.source "cert-manager" }}
{{- /* An authority of our own: whoever has a certificate from it can call bind. */}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "berth.metadataIn" (list . "-root" .Release.Namespace) }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "berth.metadataIn" (list . "-ca" .Release.Namespace) }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "berth.metadataIn" (list . "-ca" .Release.Namespace) }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- range $suffix, $subject := $leaves }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "berth.metadataIn" (list $ $suffix $.Release.Namespace) }}
spec:
  secretName: {{ $name }}{{ $suffix }}
  commonName: {{ trunc 64 $subject }}
  dnsNames: [{{ $subject }}]
  {{- if eq $suffix "-tls" }}
  usages: [digital signature, key encipherment, server auth]
  {{- else }}
  usages: [digital signature, key encipherment, client auth]
  # It is copied to the control plane by hand.
  duration: 43800h
  {{- end }}
  issuerRef: {name: {{ $name }}-ca}
{{- end }}

{{- else if .Values.webhook.enabled }}
{{- $own := (lookup "v1" "Secret" .Release.Namespace (include "berth.tlsSecret" .)).data | default dict }}
{{- $authority = .Values.certificates.caBundle | default (get $own "ca.crt" | b64dec) }}
{{- $_ := required "certificates.caBundle is required unless the Secret exists and has ca.crt" $authority }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- include "berth.webhook" (list . $authority) }}
{{- end }}
