_target_: pnp.training.estimator_training.EstimatorRecipe
network: noise
steps: 14000
checkpoint_every: 500
patch: [64, 64, 64, 96, 96, 128, 160]
batch_pixels: 131072
learning_rate: 0.004
synthetic_scenes: 3000  # the number of rendered images: text, plots, codes, halftones, stars, micrographs, phantoms
real_pairs: polyu_tune  # a data set of real noisy photographs with references, or null
