# A single Gaussian over 8x8 patches.
_target_: priors.gaussian.prior.GaussianPrior
method: gaussian    # as in tv
weights: null       # a file from `pnp train`; null selects the shipped one
# colour: opponent  # as in gmm
# chroma: 20        # the ratio of luminance variance to chrominance variance, which a grayscale model cannot learn
