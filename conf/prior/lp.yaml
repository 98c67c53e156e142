# The gradient prior below p = 1: hyper-Laplacian.
_target_: priors.gradient.GradientPrior
method: lp           # as in tv
p: 0.8               # as in tv
gain: 1.1            # as in tv
growth: 0.1          # as in tv
filters: both        # as in tv
radial: all          # as in tv
brightness: null     # as in tv
border: neumann      # as in tv
# tolerance: 1.0e-4  # as in tv
solvers:             # a non-convex penalty needs an increasing beta
  admm: {filters: {iterations: 60, start: 0.15, floor: 0.01, relax: 1}}
  hqs: {filters: {iterations: 60, start: 0.15, floor: 0.005}}
