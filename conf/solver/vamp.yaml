# Vector approximate message passing.
_target_: solvers.algorithms.vamp.VAMP
iterations: null        # the number of iterations. null stops once the predicted noise no longer decreases, after 80 at most,
                        # and returns the mean since its last decrease
level: 1.0              # as in damp
damping: 0              # as in damp
average: 0.25           # with a number of iterations, the result is the mean over this final fraction of them
learn_noise: false      # true estimates the noise of the measurements too, and records it as sigma in the history
search: [solver.level]  # as in hqs
