# The ids are those in AMD's GPU Operator, virtual functions included. A node's labels outrank this table.
# Pairs on which AMD's documents differ are left out. The settings file's amd-models section has this same form.
- name: MI300X
  device-ids: ["74a1", "74a9", "74b5", "74bd"]
  memory-gib: 192
  cpx-parts: 8
  modes: [SPX_NPS1, DPX_NPS1, DPX_NPS2, QPX_NPS1, QPX_NPS4, CPX_NPS1, CPX_NPS4]
- name: MI325X
  device-ids: ["74a5", "74b9"]
  memory-gib: 256
  cpx-parts: 8
  modes: [SPX_NPS1, DPX_NPS1, DPX_NPS2, QPX_NPS1, QPX_NPS4, CPX_NPS1, CPX_NPS4]
- name: MI300A
  device-ids: ["74a0"]
  memory-gib: 128
  cpx-parts: 6
  modes: [SPX_NPS1, CPX_NPS1]
- name: MI308X
  device-ids: ["74a2", "74a8", "74b6", "74bc"]
  memory-gib: 192 # unconfirmed
  cpx-parts: 4
  modes: [SPX_NPS1, DPX_NPS1, CPX_NPS1, CPX_NPS4]
- name: MI350X
  device-ids: ["75a0", "75b0"]
  memory-gib: 288
  cpx-parts: 8
  modes: [SPX_NPS1, DPX_NPS2]
- name: MI355X
  device-ids: ["75a3", "75b3"]
  memory-gib: 288
  cpx-parts: 8
  modes: [SPX_NPS1, DPX_NPS2]
- name: MI350P
  device-ids: ["75a8", "75b8"]
  memory-gib: 144
  cpx-parts: 4
  modes: [SPX_NPS1, DPX_NPS1, CPX_NPS1] # unconfirmed
