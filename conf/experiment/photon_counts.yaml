# @package _global_
# Simulated photon counts with the image's maximum at the peak (as in Azzari and Foi 2016), then a real confocal
# frame. The methods estimate the noise model.
name: photon_counts
task: {name: denoise}
estimate_noise: true
default_methods: [tv, epll, cnn]
parts:
  - data: {name: set12, crop: 256}
    noise: {name: poisson, peak: [1, 3, 10, 30, 100]}
  - data: {name: confocal}
