# @package _global_
# The standard grayscale denoising table. The noise is not clipped.
name: bsd68_denoising
data: {name: bsd68}
task: {name: denoise, sigma: [15/255, 25/255, 50/255]}
default_methods: [tv, ksvd, epll, cnn]
published:
  - data: bsd68
    setting: sigma=15/255
    source: &tables as tabulated by Zhang et al. 2017 and 2021; K-SVD second-hand; beside our network, their larger DnCNN.
    values: {ksvd: 30.87, epll: 31.21, cnn: 31.73}
  - {data: bsd68, setting: sigma=25/255, source: *tables, values: {ksvd: 28.28, epll: 28.68, cnn: 29.23}}
  - {data: bsd68, setting: sigma=50/255, source: *tables, values: {ksvd: 25.17, epll: 25.67, cnn: 26.23}}
