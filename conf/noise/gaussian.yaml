# Additive white Gaussian noise, as from electronics.
_target_: pnp.noise.gaussian.Gaussian
# sigma: 0  # the standard deviation: a scalar, one value per channel, or an array (or its file) with one value per
            # measurement. A comparison uses task.sigma
