# second:   run a stock kube-scheduler beside Berth. Needs no access to the control plane.
# existing: serve a scheduler that you configure yourself, through a Service with client certificates.
mode: second

image:
  # Required: where you pushed the image, with its registry. See docs/install.md.
  repository: ""
  # Empty: the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# Berth's settings file, as docs/settings.md describes it. Vendors declared here also reach the scheduler's
# configuration, the webhook and the admission policy.
settings:
  # The page shows every namespace's pod names, so it is reached by port-forward only. "" turns it off.
  ui-listen: 127.0.0.1:8767

# Confines the webhook and the admission policies to these namespaces, as in a trial beside HAMi. Empty: all.
# The setting node-selector confines Berth to some nodes. See docs/migrating.md.
namespaces: []

# The heap follows the memory limit.
resources:
  requests: {cpu: 250m, memory: 1Gi}
  limits: {memory: 1Gi}
# More variables for Berth's container, such as JAVA_TOOL_OPTIONS.
env: []

scheduler:
  # What pods are routed to. Empty: "berth" in mode second, "default-scheduler" in mode existing.
  name: ""
  # Further names that it answers to, such as hami-scheduler for manifests that still say so.
  aliases: []
  # Whether a Deployment's replicas are spread over nodes by default, which leaves cards half used. They are spread over
  # zones either way. Unset: false in mode second, true in mode existing.
  spreadOverNodes: null
  # Whether Berth also ranks nodes for pods without devices, so that they leave CPU and memory beside free GPUs.
  # They are still placed while Berth is down. In mode second, such pods must name this scheduler themselves.
  scoreCpuPods: false
  # The rest is for mode second.
  image:
    repository: registry.k8s.io/kube-scheduler
    # Empty: the cluster's version without its vendor's suffix.
    tag: ""
    digest: ""
    pullPolicy: IfNotPresent
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  extraArgs: []
  # Fields of each profile, such as plugins and pluginConfig. An entry for PodTopologySpread wins over spreadOverNodes.
  profile: {}

webhook:
  enabled: true
  # Ignore lets device pods go to the default scheduler, past Berth, while no replica answers.
  failurePolicy: Fail
  timeoutSeconds: 10
  port: 9443

admissionPolicy:
  enabled: true
  # Warn or Audit to try it out.
  actions: [Deny]
  # Who may set nodeName on a device pod, or change the annotations in which Berth records its devices and plans.
  exemptUsers: []
  exemptGroups: []

certificates:
  # helm:         made at install and kept through upgrades. Needs a Helm that can read the cluster.
  # cert-manager: issued and renewed by cert-manager, under an authority of the release's own.
  # secret:       your own, in secretName.
  source: helm
  # With ca.crt, tls.crt and tls.key.
  secretName: ""
  # With source secret: the authority in PEM. Empty: ca.crt of the Secret, read at install.
  caBundle: ""

# Who may reach each port, as NetworkPolicy peers. Empty: anyone.
networkPolicy:
  enabled: true
  webhookFrom: []
  verbsFrom: []
  metricsFrom: []

# Makes cluster-autoscaler or Karpenter add a node for a pod that waits for a device. See docs/autoscalers.md.
scaleUp:
  enabled: false

podDisruptionBudget:
  enabled: true

# In mode second, puts the scheduler's lease in the API server's queue for leader election.
flowSchema:
  enabled: true

# After an uninstall, a Job takes Berth's finalizer off every pod, and its marks off every node.
# Without it, run `berth release-pods` yourself.
releasePods:
  enabled: true

# The first two need the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  # The time between scrapes. With the setting hami-metrics, it is also their timeout.
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

rbac:
  # Where Berth may read the ConfigMaps of AMD partition profiles. The namespaces must exist. That of the setting
  # amd-profiles is added, and so is kube-amd-gpu if Helm finds it in the cluster.
  amdNamespaces: []
  # Lets Berth evict pods, for preemption, berth defrag and berth drain.
  # If you turn it off, also set settings.preemption to false.
  evict: true

# Empty: a class of the chart's own, so that no workload can preempt its scheduler.
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}
# On OpenShift, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
