# As the chart of commit 0165784 rendered it, and its jar served with it. Never update it.
amd-models:
- cpx-parts: 8
  device-ids:
  - 75ff
  memory-gib: 288
  modes:
  - SPX_NPS1
  - CPX_NPS2
  name: Other
amd-profiles: kube-amd-gpu/config-manager-config
audit-interval: 10m
device-policy: binpack
hami-metrics: true
log-format: json
node-policy: spread
nvidia-core-policy: force
pod-metrics: true
repartition-cool-down: 1h30m
scheduler-timeout: 45s
shutdown-grace: 5s
stale-after: 1m
ui-listen: ""
vendors:
- count: hygon.com/renamed
  name: hygon
- count: acme.example/npu
  key: acme
  memory: acme.example/npumem
  name: acme
  register: hami.io/node-acme-register
  type: Acme
version: 1
