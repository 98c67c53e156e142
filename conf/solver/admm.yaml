# The alternating direction method of multipliers.
_target_: solvers.algorithms.admm.ADMM
iterations: 20     # as in hqs
start: 0.15        # as in hqs
widen: false       # as in hqs
level: 1.5         # as in hqs
floor: 0.03        # as in hqs
span: 1            # as in hqs
anneal: 0.8        # as in hqs
fall: 0.8          # as in hqs
unmeasured: 0      # as in hqs
coupling: 1        # as in hqs
resolving: 0       # as in hqs
split: filters     # as in hqs
tolerance: 1.0e-4  # it stops once sigma is final and both relative residuals are below this
relax: 1           # the over-relaxation factor. Above 1 it accelerates convex problems
balance: 0.4       # the penalty of the split on the image, relative to that of the split on the filters
deepen: 1          # with iterations: null, unmeasured may decrease by up to this factor, until the ratio of the
                   # dual variable's norm to sigma has passed its maximum
haste: null        # with iterations: null, an iterate-trained prior runs up to this many times fewer iterations
search: [solver.floor, solver.level, solver.coupling]  # as in hqs
tasks:
  denoise: {iterations: 8, start: 0, level: 1, floor: 0}
  # With `iterations: null` the count follows from the decrease of sigma.
  deblur: {<<: &derived {iterations: null, floor: 0, level: 1.2, search: [solver.unmeasured, solver.coupling, solver.level]},
           start: 0.15, widen: true, fall: 0.7, unmeasured: 0.01, coupling: 0.5, resolving: 0.6, haste: 1.8}
  superres: {<<: *derived, start: 0.15, fall: 0.85, unmeasured: 0.03, coupling: 0.9, haste: 1}
  demosaic: {<<: *derived, start: 0.06, fall: 0.8, unmeasured: 0.012}
  inpaint: {<<: *derived, start: 0.5, fall: 0.86, unmeasured: 0.012, coupling: 0.85, haste: 1.5}
  # Here deepen determines the final sigma, so tuning does not vary unmeasured.
  structured: {<<: *derived, start: 0.3, fall: 0.9, unmeasured: 0.03, coupling: 0.9, deepen: 4,
               search: [solver.coupling, solver.level]}
# These replace `tasks` where the solver splits on a prior's filters.
filters: {iterations: 300, start: 0.03, level: 0, floor: 0.03, relax: 1.7, tolerance: 3.0e-3, search: [strength]}
