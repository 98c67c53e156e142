_target_: priors.gaussian.train.GaussianRecipe
patch: 8          # the side of a patch in pixels
steps: 1
checkpoint_every: 1
patches: 2000000  # the number of patches that the covariance is taken over
ridge: 1.0e-6     # as in gmm
