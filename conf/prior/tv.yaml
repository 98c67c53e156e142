# The gradient prior at p = 1: total variation.
_target_: priors.gradient.GradientPrior
method: tv           # the tuned method that runs when this prior is named without a solver
p: 1                 # the exponent of the penalty, above 0 and at most 2. A smaller exponent keeps edges sharper
gain: 0.73           # the scale of the regularization weight, calibrated for the minimum denoising error at sigma 0.1
growth: 0.3          # the weight is proportional to sigma to the power of 2 - p + growth
filters: first       # the order of the penalized finite differences: first, second or both
radial: all          # the responses that share one Euclidean norm: all, directions, channels or none
brightness: null     # with a value such as 0.3, color images are penalized in opponent color space, with this weight on
                     # luminance relative to chrominance. Demosaicing needs it
border: neumann      # the boundary condition: neumann (mirrored) or periodic
# tolerance: 1.0e-4  # the relative optimality gap at which `denoise` stops
solvers:
  admm: {filters: {tolerance: 1.0e-3}}
  # The score smooths the penalty below sigma, so a sigma as high as the noise would blur edges.
  pgd: {tasks: {inpaint: {level: 0.3, coupling: 2, search: [solver.coupling, solver.level]}}}
