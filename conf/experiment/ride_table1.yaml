# @package _global_
# Table 1 of Dave, Vadathya and Mitra 2017: the five crops through a dense Gaussian matrix, without noise.
name: ride_table1
data: {name: ride_paper}
task: {name: spc, patterns: gaussian, rate: [0.4, 0.3, 0.25, 0.15]}
metric: {border: 2}
default_methods: [tval3, tv, damp, ride_paper, ride, cnn]
views: [images]
published:
  - data: ride_paper
    setting: rate=0.3 patterns=gaussian
    source: &paper PSNR / SSIM from Dave, Vadathya and Mitra 2017, Table 1.
    values: {tval3: 27.86 / 0.783, damp: 29.07 / 0.787, ride_paper: 31.57 / 0.859}
  - data: ride_paper
    setting: rate=0.25 patterns=gaussian
    source: *paper
    values: {tval3: 26.90 / 0.745, damp: 27.51 / 0.746, ride_paper: 30.54 / 0.818}
  - data: ride_paper
    setting: rate=0.15 patterns=gaussian
    source: *paper
    values: {tval3: 24.69 / 0.646, damp: 24.48 / 0.633, ride_paper: 27.09 / 0.700}
