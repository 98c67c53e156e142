# @package _global_
# Real camera noise, estimated from each image: all of PolyU's pairs, then those held out from tuning.
name: polyu
task: {name: denoise}
default_methods: [tv, epll, cnn]
parts:
  - data: {name: polyu}
  - data: {name: polyu_test}
published:
  - data: polyu
    setting: measured, noise estimated
    source: Kong's comparison, whose noise levels may have been chosen by hand; beside our network, the best of it, MS-TSVD.
    values: {cnn: 38.82}
