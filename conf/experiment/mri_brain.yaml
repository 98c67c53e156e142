# @package _global_
# The standard table of compressed-sensing MRI: radial masks, no noise, a real-valued image.
name: mri_brain
data: {name: mri_brain}
task: {name: mri, mask: [brain10, brain20, brain30]}
default_methods: [tv, cnn]
published:
  - data: mri_brain
    setting: mask=brain10
    source: &table ISTA-Net+, trained on brains for each mask, as tabulated with HiTDUN, which has 35.71, 39.27 and 41.37.
    values: {cnn: 34.77}
  - {data: mri_brain, setting: mask=brain20, source: *table, values: {cnn: 38.78}}
  - {data: mri_brain, setting: mask=brain30, source: *table, values: {cnn: 40.98}}
