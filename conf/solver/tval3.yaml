# The augmented Lagrangian of TVAL3.
_target_: solvers.algorithms.tval3.TVAL3
iterations: 50     # the iteration limit
beta: 32           # the penalty of the constraint w = Dx
mu: 256            # the penalty of the constraint Ax = y, for data without noise
inner: 4           # the alternations of shrinkage and a gradient step before each update of the multipliers
tolerance: 2.0e-4  # as in lstsq
search: [solver.beta, solver.mu, strength]  # as in hqs
