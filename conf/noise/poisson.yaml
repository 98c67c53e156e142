# Poisson-Gaussian noise of photon counts.
_target_: pnp.noise.poisson.Poisson
peak: 30   # in a comparison, the mean count of each image's brightest pixel. It sets gain, unless gain is given
# gain: 1  # the increment of a measurement per photon: a scalar, or one value per channel
sigma: 0   # the standard deviation of the read noise
dark: 0    # the expected measurement without light
