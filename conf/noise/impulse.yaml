# Salt-and-pepper noise.
_target_: pnp.noise.impulse.Impulse
share: 0.05  # the fraction of the measurements that are replaced by black or white, at most 0.5
sigma: 0     # the standard deviation of the Gaussian noise of the other measurements
