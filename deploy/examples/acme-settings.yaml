# Declares a made-up vendor; see docs/adding-a-vendor.md.
vendors:
  - name: acme
    register: hami.io/node-acme-register
    key: acme
    type: Acme
    count: acme.example/npu
    memory: acme.example/npumem
