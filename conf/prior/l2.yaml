# The gradient prior at p = 2: Tikhonov smoothing.
_target_: priors.gradient.GradientPrior
method: l2           # as in tv
p: 2                 # as in tv
gain: 0.53           # as in tv
growth: 1.68         # as in tv
filters: first       # as in tv
radial: all          # as in tv
brightness: null     # as in tv
border: neumann      # as in tv
# tolerance: 1.0e-4  # as in tv
