_target_: priors.gmm.train.GMMRecipe
patch: 8                    # as in gaussian
components: 200             # the number of Gaussians
steps: 60
checkpoint_every: 5
patches: [200000, 2000000]  # the number of patches in the first and in the last EM iteration
ridge: 1.0e-6               # added to every variance: about the noise of 8-bit rounding
least_share: 0.1            # a component below this fraction of an equal mixture weight is reinitialized
