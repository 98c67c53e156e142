# Half-quadratic splitting.
_target_: solvers.algorithms.hqs.HQS
iterations: 20  # the iteration limit. null takes as many as sigma needs to decrease from start to its final value, and
                # at least 8
start: 0.15     # the initial sigma of the denoiser, for an image in 0..1. The key start of a method file is another
                # setting: the first iterate
widen: false    # true multiplies start by up to 4 for a blur kernel that is large relative to the image, since the
                # initial estimate is worse there
level: 1.0      # the final sigma, as a multiple of the measurement noise. A higher one gives a smoother image
floor: null     # the minimum of the final sigma, which matters for noiseless data. null takes the prior's own
span: 1         # the minimum ratio of the initial sigma to the final one, so that very noisy data are annealed too
anneal: 1       # the fraction of the iterations over which sigma decreases. It then stays at its final value
fall: 0.8       # the ratio of consecutive sigmas, where iterations is null
unmeasured: 0   # the expected error in the operator's null space, which is added to the final sigma in quadrature
coupling: 0.3   # the scale of the data step's penalty, which is coupling times (noise / sigma) squared
resolving: 0    # added to coupling, times the mean Wiener gain of a blur kernel
momentum: 0     # the extrapolation factor on the last update
split: filters  # filters splits on a prior's filters if it has them, and image always calls its `denoise`
inner: 8        # the limit of conjugate-gradient steps per iteration of the split on filters
search: [solver.level, solver.coupling, solver.start]  # the settings that `pnp tune` varies
tasks:
  denoise: {iterations: 1, floor: 0, coupling: 1, search: [solver.level]}
  random: {iterations: 30, momentum: 0.6}
  # With `iterations: null` the count follows from the decrease of sigma. A data step amplifies the noise to
  # at most sigma / (2√coupling), so with a coupling far below 0.25 the noise grows from one iteration to the next.
  deblur: {<<: &derived {iterations: null, momentum: 0.6, search: [solver.coupling, solver.level, solver.unmeasured]},
           start: 0.15, widen: true, fall: 0.76, momentum: 0.7, level: 1.3, unmeasured: 0.005, coupling: 0.28}
  superres: {<<: *derived, start: 0.12, fall: 0.82, unmeasured: 0.01}
  demosaic: {<<: *derived, start: 0.04, fall: 0.82, unmeasured: 0.005}
  inpaint: {<<: *derived, start: 0.3, fall: 0.87, unmeasured: 0.007}
  structured: {<<: *derived, start: 0.2, fall: 0.89, unmeasured: 0.007}
# These replace `tasks` where the solver splits on a prior's filters.
filters: {iterations: 200, start: 0.1, level: 0, floor: 3.0e-4, momentum: 0.8, search: [strength]}
