# @package _global_
# Figure 2 of Dave, Vadathya and Mitra 2017: 70% of the pixels missing.
name: ride_inpainting
data: {name: ride_paper, size: 256}
task: {name: inpaint, missing: 0.7}
metric: {border: 2}
default_methods: [l2, tv, ksvd, ksvd_multiscale, epll, ride, cnn_plain, cnn]
views: [images]
