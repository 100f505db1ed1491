# A node as the plugin of the vendor in acme-settings.yaml would publish it.
apiVersion: v1
kind: Node
metadata:
  name: acme-1
  annotations:
    hami.io/node-acme-register: '[{"id":"npu0","count":4,"devmem":8192,"type":"A1","health":true}]'
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110, acme.example/npu: 4}
