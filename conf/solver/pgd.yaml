# Projected gradient ascent on the prior.
_target_: solvers.algorithms.pgd.ProjectedGradient
iterations: 30  # as in hqs
start: 0.1      # the initial sigma. The step size is sigma squared
widen: false    # as in hqs
level: 1.0      # as in hqs
floor: null     # as in hqs
span: 1         # as in hqs
anneal: 1       # as in hqs
fall: 0.87      # as in hqs
unmeasured: 0   # as in hqs
coupling: 0.7   # as in hqs
resolving: 0    # as in hqs
momentum: 0.5   # as in hqs
average: 0.1    # the result is the mean over this final fraction of the iterations
trust: null     # the limit of a pixel's RMS step, in units of sigma, for an irregular score. null sets no limit
clip: false     # true clips the iterates to 0..1
search: [solver.coupling, solver.start, solver.level]  # as in hqs
tasks:
  denoise: {iterations: 10, start: 0, level: 0.7, floor: 0, momentum: 0.2, coupling: 1}
  deblur: {iterations: null, start: 0.2, fall: 0.84, search: [solver.coupling, solver.level]}
  inpaint: {start: 0.2}
  superres: {iterations: 15, start: 0.05}
  demosaic: {iterations: 15, start: 0.03}
