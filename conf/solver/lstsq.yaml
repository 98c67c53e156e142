# Least squares, for a quadratic penalty.
_target_: solvers.algorithms.lstsq.LeastSquares
iterations: 6         # the iteration limit
inner: 60             # as in irls
tolerance: 1.0e-3     # it stops once the relative change of the image is below this
# search: [strength]  # as in hqs
