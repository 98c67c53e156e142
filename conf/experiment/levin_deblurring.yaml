# @package _global_
# Levin's real photographs with their noise estimated, then their kernels simulated on Set12.
# cnn_plain uses the plain network where cnn uses the iterate-trained one.
name: levin_deblurring
task: {name: deblur}
default_methods: [lp, epll, cnn_plain, cnn]
parts:
  - {data: {name: levin}, metric: {border: 15, align: 5}}
  - data: {name: set12, crop: 256}
    task: {kernel: [levin1, levin2, levin3, levin4, levin5, levin6, levin7, levin8]}
published:
  - data: levin
    setting: real blur, noise estimated
    source: Kruse et al. 2017, Table 1, on all 32 photographs and with their own network, so only roughly comparable.
    values: {lp: 33.82, epll: 34.75, cnn: 35.09}
