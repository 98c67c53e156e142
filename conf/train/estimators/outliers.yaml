_target_: pnp.training.estimator_training.EstimatorRecipe
network: outliers
steps: 6000
checkpoint_every: 500
patch: [64, 64, 96]
batch_pixels: 98304
learning_rate: 0.008
synthetic_scenes: 3000  # as in noise.yaml
real_pairs: polyu_tune
