# The recurrent image density estimator.
_target_: priors.ride.prior.RidePrior
method: ride        # as in tv
lacking: {knots: ride_1}  # weights with no model of noisy images use this method of conf/formats/ instead
weights: null       # as in gaussian
directions: 4       # the number of scan directions that a solve cycles through: 1, 2 or 4
threshold: null     # the posterior entropy in bits above which a pixel's score is suppressed; null disables this
form: code          # how the threshold acts: as in the paper's text, or as in its authors' code
scans: 4            # the number of directions whose scores one `denoise` averages: 1, 2 or 4. Each iteration uses the
                    # next ones
dither: 0.8         # the score is evaluated at the image plus noise of this multiple of sigma, which smooths it. 0 gives
                    # the exact score of the model of clean images
# steps: 12         # the number of gradient ascent steps in one `denoise`, for weights that have no model of noisy
                    # images. With such weights, scans and dither have no effect
# colour: opponent  # as in gmm
solvers:            # the score varies rapidly, so steps are small and clipped per pixel
  pgd: {iterations: 60, start: 0.02, floor: 0.006, level: 0, momentum: 0.8, average: 0.5, trust: 1, coupling: 0.6,
        search: [solver.coupling, solver.start],
        tasks: {denoise: {coupling: 2}, random: {search: [solver.floor, solver.start]}}}
