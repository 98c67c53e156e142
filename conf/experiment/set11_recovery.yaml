# @package _global_
# The standard table of learned compressed sensing, here with patterns that span the whole image.
name: set11_recovery
data: {name: set11}
task: {name: spc, rate: [0.1, 0.3, 0.5]}
default_methods: [tv, cnn]
published:
  - data: set11
    setting: rate=0.1
    source: &idm IDM, a fine-tuned Stable Diffusion with fixed patterns, as tabulated by Chen et al.
    values: {cnn: 32.92}
  - {data: set11, setting: rate=0.3, source: *idm, values: {cnn: 38.85}}
  - {data: set11, setting: rate=0.5, source: *idm, values: {cnn: 42.48}}
