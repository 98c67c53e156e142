# Denoising-based approximate message passing.
_target_: solvers.algorithms.damp.DAMP
iterations: 20          # the iteration limit
level: 1.0              # the denoiser's sigma, as a multiple of the predicted noise
damping: 0              # the weight of the previous message, which suppresses oscillation
search: [solver.level]  # as in hqs
