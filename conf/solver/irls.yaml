# Iteratively reweighted least squares.
_target_: solvers.algorithms.irls.IRLS
iterations: 50        # the iteration limit
start: 0.03           # the initial epsilon, a lower bound on the responses that keeps their weights finite
floor: 2.0e-5         # the final epsilon
inner: 25             # the limit of conjugate-gradient steps per iteration
# search: [strength]  # as in hqs
