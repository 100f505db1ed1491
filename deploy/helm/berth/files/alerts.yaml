# Each alert has an entry in docs/runbook.md, and unit tests in deploy/alerts.test.yaml.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: label_replace(absent(berth_ready{job="berth"} == 1), "job", "berth", "", "")
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No Berth replica is ready, so no device pod is scheduled."
          runbook: docs/runbook.md#berthdown
      - alert: BerthReplicaNotReady
        expr: berth_ready == 0 or up{job="berth"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Berth replica {{ $labels.instance }} is not ready."
          runbook: docs/runbook.md#berthreplicanotready
      - alert: BerthBindsFailing
        expr: |
          sum by (job) (rate(berth_request_errors_total{verb="bind"}[10m]))
            / sum by (job) (rate(berth_requests_total{verb="bind"}[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of binds fail."
          runbook: docs/runbook.md#berthbindsfailing
      - alert: BerthFilterSlow
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(berth_request_duration_seconds_bucket{verb="filter"}[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Filter takes over a second, which holds up every pod of its scheduler."
          runbook: docs/runbook.md#berthfilterslow
      - alert: BerthViewDiffers
        expr: sum by (job, source) (increase(berth_view_differences_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Berth's view of {{ $labels.source }} differed from the API server's."
          runbook: docs/runbook.md#berthviewdiffers
      - alert: BerthDeviceOverfilled
        expr: max by (job) (berth_overfilled_devices) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} device(s) hold more than they have."
          runbook: docs/runbook.md#berthdeviceoverfilled
      - alert: BerthPodUnlocated
        expr: max by (job) (berth_unlocated_pods) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pod(s) are on unknown devices, which blocks capacity on their nodes."
          runbook: docs/runbook.md#berthpodunlocated
      - alert: BerthNodeFaulty
        expr: max by (job) (berth_faulty_nodes) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) have a device inventory that cannot be used."
          runbook: docs/runbook.md#berthnodefaulty
      - alert: BerthNodeStalled
        expr: max by (job) (berth_stalled_nodes) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) have a kubelet that does not take up device pods."
          runbook: docs/runbook.md#berthnodestalled
      - alert: BerthDeviceUnhealthy
        expr: count by (job, node) (min by (job, node, resource, device) (berth_device_healthy) == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} device(s) on {{ $labels.node }} are unhealthy."
          runbook: docs/runbook.md#berthdeviceunhealthy
      - alert: BerthRepartitionFailed
        expr: max by (job, state) (berth_amd_nodes{state=~"failed|mismatch"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} AMD node(s) have the partition state {{ $labels.state }}, and take no GPU pods."
          runbook: docs/runbook.md#berthrepartitionfailed
      - alert: BerthPodsPending
        expr: max by (job) (berth_pending_pods) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Device pods have been waiting for an hour; {{ $value }} wait now."
          runbook: docs/runbook.md#berthpodspending
