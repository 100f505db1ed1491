# promtool test rules deploy/alerts.test.yaml
rule_files: [helm/berth/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one ready replica is enough
    interval: 1m
    input_series:
      - {series: 'berth_ready{job="berth", instance="a"}', values: 1x20 0x20}
      - {series: 'berth_ready{job="berth", instance="b"}', values: 0x41}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDown", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDown", alertstate="firing"})
        eval_time: 27m
        exp_samples: [{labels: '{job="berth", severity="critical"}', value: 1}]
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthReplicaNotReady", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthReplicaNotReady", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{job="berth", instance="b", severity="warning"}', value: 1}]
  - name: no replica can be scraped
    interval: 1m
    input_series:
      - {series: 'up{job="berth", instance="a"}', values: 0x20}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDown", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{job="berth", severity="critical"}', value: 1}]
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthReplicaNotReady", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{job="berth", instance="a", severity="warning"}', value: 1}]
  - name: a tenth of binds may fail, but not half
    interval: 1m
    input_series:
      - {series: 'berth_requests_total{job="berth", instance="a", verb="bind"}', values: 0+10x70}
      - {series: 'berth_request_errors_total{job="berth", instance="a", verb="bind"}', values: 0+1x30 35+5x39}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthBindsFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthBindsFailing", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{job="berth", severity="warning"}', value: 1}]
  - name: filter slows down
    interval: 1m
    input_series:
      - {series: 'berth_request_duration_seconds_bucket{job="berth", instance="a", verb="filter", le="1.0"}', values: 0+10x30 300x39}
      - {series: 'berth_request_duration_seconds_bucket{job="berth", instance="a", verb="filter", le="2.5"}', values: 0+10x70}
      - {series: 'berth_request_duration_seconds_bucket{job="berth", instance="a", verb="filter", le="+Inf"}', values: 0+10x70}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthFilterSlow", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthFilterSlow", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{job="berth", severity="warning"}', value: 1}]
  - name: one difference is told for half an hour
    interval: 1m
    input_series:
      - {series: 'berth_view_differences_total{job="berth", instance="a", source="pods"}', values: 0x10 1x60}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthViewDiffers", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthViewDiffers", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{job="berth", source="pods", severity="warning"}', value: 1}]
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthViewDiffers", alertstate="firing"})
        eval_time: 45m
        exp_samples: []
  - name: two replicas raise BerthDeviceOverfilled once
    interval: 1m
    input_series:
      - {series: 'berth_overfilled_devices{job="berth", instance="a"}', values: 0x9 2x10}
      - {series: 'berth_overfilled_devices{job="berth", instance="b"}', values: 0x9 2x10}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDeviceOverfilled", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDeviceOverfilled", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{job="berth", severity="critical"}', value: 1}]
  - name: two replicas raise BerthPodUnlocated once
    interval: 1m
    input_series:
      - {series: 'berth_unlocated_pods{job="berth", instance="a"}', values: 0x9 2x20}
      - {series: 'berth_unlocated_pods{job="berth", instance="b"}', values: 0x9 2x20}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthPodUnlocated", alertstate="firing"})
        eval_time: 24m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthPodUnlocated", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{job="berth", severity="warning"}', value: 1}]
  - name: two replicas raise BerthNodeFaulty once
    interval: 1m
    input_series:
      - {series: 'berth_faulty_nodes{job="berth", instance="a"}', values: 0x9 2x20}
      - {series: 'berth_faulty_nodes{job="berth", instance="b"}', values: 0x9 2x20}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthNodeFaulty", alertstate="firing"})
        eval_time: 24m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthNodeFaulty", alertstate="firing"})
        eval_time: 26m
        exp_samples: [{labels: '{job="berth", severity="warning"}', value: 1}]
  - name: two replicas raise BerthNodeStalled once
    interval: 1m
    input_series:
      - {series: 'berth_stalled_nodes{job="berth", instance="a"}', values: 0x9 2x10}
      - {series: 'berth_stalled_nodes{job="berth", instance="b"}', values: 0x9 2x10}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthNodeStalled", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthNodeStalled", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{job="berth", severity="warning"}', value: 1}]
  - name: two replicas raise BerthPodsPending once
    interval: 1m
    input_series:
      - {series: 'berth_pending_pods{job="berth", instance="a"}', values: 0x9 2x65}
      - {series: 'berth_pending_pods{job="berth", instance="b"}', values: 0x9 2x65}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthPodsPending", alertstate="firing"})
        eval_time: 69m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthPodsPending", alertstate="firing"})
        eval_time: 71m
        exp_samples: [{labels: '{job="berth", severity="info"}', value: 1}]
  - name: two replicas count an unhealthy device once
    interval: 1m
    input_series:
      - {series: 'berth_device_healthy{job="berth", instance="a", node="n", resource="r", device="0"}', values: 0x20}
      - {series: 'berth_device_healthy{job="berth", instance="a", node="n", resource="r", device="1"}', values: 1x20}
      - {series: 'berth_device_healthy{job="berth", instance="b", node="n", resource="r", device="0"}', values: 0x20}
      - {series: 'berth_device_healthy{job="berth", instance="b", node="n", resource="r", device="1"}', values: 1x20}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthDeviceUnhealthy", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
    alert_rule_test:
      - alertname: BerthDeviceUnhealthy
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: berth, node: "n", severity: warning}
            exp_annotations:
              summary: 1 device(s) on n are unhealthy.
              runbook: docs/runbook.md#berthdeviceunhealthy
  - name: a failed repartition alerts once, and one under way does not
    interval: 1m
    input_series:
      - {series: 'berth_amd_nodes{job="berth", instance="a", state="failed"}', values: 0x4 1x20}
      - {series: 'berth_amd_nodes{job="berth", instance="b", state="failed"}', values: 0x4 1x20}
      - {series: 'berth_amd_nodes{job="berth", instance="a", state="repartitioning"}', values: 2x25}
    promql_expr_test:
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthRepartitionFailed", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate) (ALERTS{alertname="BerthRepartitionFailed", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{labels: '{job="berth", severity="warning", state="failed"}', value: 1}]
  - name: the chargeback query of docs/metrics.md counts half a card for two hours as one device-hour
    interval: 1m
    input_series:
      - {series: 'berth_namespace_devices_allocated{instance="a", pod_namespace="t", resource="r", type="A10", mode="m"}', values: _x10 0.5x119 stale}
      - {series: 'berth_namespace_devices_allocated{instance="b", pod_namespace="t", resource="r", type="A10", mode="m"}', values: _x10 0.5x59 stale}
    promql_expr_test:
      - expr: sum_over_time(max by (pod_namespace, resource, type, mode) (berth_namespace_devices_allocated)[30d:1m]) / 60
        eval_time: 3h
        exp_samples: [{labels: '{pod_namespace="t", resource="r", type="A10", mode="m"}', value: 1}]
