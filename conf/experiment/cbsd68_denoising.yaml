# @package _global_
# The standard color denoising table. The noise is not clipped.
name: cbsd68_denoising
data: {name: cbsd68}
task: {name: denoise, sigma: [15/255, 25/255, 50/255]}
default_methods: [tv, cnn]
published:
  - data: cbsd68
    setting: sigma=15/255
    source: &tables DnCNN as tabulated by Zhang et al. 2021. Their DRUNet, 14 times our size, has 34.30, 31.69 and 28.51.
    values: {cnn: 33.90}
  - {data: cbsd68, setting: sigma=25/255, source: *tables, values: {cnn: 31.24}}
  - {data: cbsd68, setting: sigma=50/255, source: *tables, values: {cnn: 27.95}}
