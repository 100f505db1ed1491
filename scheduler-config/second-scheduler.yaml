apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection:
  leaderElect: true
  resourceName: berth
  resourceNamespace: kube-system
percentageOfNodesToScore: 100
profiles:
- schedulerName: berth
  pluginConfig:
  - name: PodTopologySpread
    args:
      defaultingType: List
      defaultConstraints:
      - maxSkew: 5
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
extenders:
- urlPrefix: http://127.0.0.1:8765
  filterVerb: filter
  prioritizeVerb: prioritize
  bindVerb: bind
  preemptVerb: preempt
  weight: 1
  nodeCacheCapable: true
  ignorable: false
  httpTimeout: 30s
  managedResources:
  - name: birentech.com/gpu
  - name: birentech.com/1-2-gpu
  - name: birentech.com/1-4-gpu
  - name: nvidia.com/gpu
  - name: nvidia.com/gpumem
    ignoredByScheduler: true
  - name: nvidia.com/gpumem-percentage
    ignoredByScheduler: true
  - name: nvidia.com/gpucores
    ignoredByScheduler: true
  - name: nvidia.com/priority
    ignoredByScheduler: true
  - name: nvidia.com/gpu.shared
  - name: hygon.com/dcunum
  - name: hygon.com/dcumem
    ignoredByScheduler: true
  - name: hygon.com/dcucores
    ignoredByScheduler: true
  - name: vastaitech.com/va
  - name: aliyun.com/gpu-mem
  - name: aliyun.com/gpu-count
  - name: amd.com/gpu
  - name: amd.com/spx_nps1
  - name: amd.com/spx_nps2
  - name: amd.com/spx_nps4
  - name: amd.com/dpx_nps1
  - name: amd.com/dpx_nps2
  - name: amd.com/dpx_nps4
  - name: amd.com/qpx_nps1
  - name: amd.com/qpx_nps2
  - name: amd.com/qpx_nps4
  - name: amd.com/cpx_nps1
  - name: amd.com/cpx_nps2
  - name: amd.com/cpx_nps4
