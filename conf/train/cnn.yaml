_target_: pnp.training.iterate_training.IterateTrainingRecipe
model: {widths: [64, 96, 128], hidden: [40, 64, 80], blocks: 2}
steps: 18000
checkpoint_every: 500
patch: [48, 64, 64, 80]   # crop sizes, each used for an equal fraction of the steps
batch_pixels: 53248
learning_rate: 0.002
weight_decay: 0.05
gain: [0.8, 1.3]          # the range of a random factor on each crop: the intensity scale of real data is only estimated
# Between these quantiles, log(sigma) is linear.
quantiles: [0, 0.04, 0.16, 0.86, 0.96, 1]
sigma_255: [0.7, 3, 9, 55, 120, 400]
problems:                 # the tasks of iterate training, with one value sampled from each list. An entry is sampled in
                          # proportion to its weight, and side is the image size
  - {weight: 22, name: deblur, kernel: shake, size: [5, 9, 13, 17, 19, 23, 27, 33], boundary: [unknown, unknown, periodic],
     sigma: [0.001, 0.003, 0.005, 0.007, 0.01, 0.015, 0.03, 0.08]}
  - {weight: 16, name: deblur, kernel: [gaussian, gaussian, disk, disk, motion], size: [3, 5, 7, 9, 13, 19, 25],
     boundary: [unknown, unknown, periodic], sigma: [0, 0.001, 0.003, 0.006, 0.01, 0.02, 0.05, 0.15]}
  - {weight: 3, name: deblur, kernel: lensless, size: [11, 21, 33, 49], sigma: [0.0003, 0.001, 0.003, 0.01]}
  - {weight: 11, name: inpaint, missing: [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95], sigma: &noise [0, 0, 0, 0, 0.004, 0.012, 0.03, 0.06, 0.15]}
  - {weight: 5, name: inpaint, missing: [0.1, 0.2, 0.35], hole: [3, 5, 8, 12, 20], sigma: *noise}
  - {weight: 12, name: superres, side: 72, factor: [2, 2, 3, 4], filter: [bicubic, box], sigma: *noise}
  - {weight: 2, name: superres, side: 72, factor: [2, 3], kernel: [gaussian, shake], size: [7, 13], sigma: *noise}
  - {weight: 1, name: denoise, sigma: [0.01, 0.04, 0.1, 0.2]}
# Overrides for color images.
colour:
  model: {widths: [96, 128, 160], hidden: [32, 64, 96], channels: 3}
  steps: 26000
  shrink: [1, 1, 1, 0.7, 0.5]
  drawings: 0.035
  recoloured: 0.3
  uneven: 0.2
  sigma_255: [0.5, 3, 9, 60, 140, 500]
# Overrides where train.start is set: a short fine-tuning run on the user's images, without rescaling or color jitter.
adapting: {steps: 2000, checkpoint_every: 1000, patch: [64], learning_rate: 0.0005, shrink: [1], drawings: 0, recoloured: 0,
           rehearsal: 0.4}
