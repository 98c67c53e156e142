# The magnitude of a complex signal with Gaussian noise, as in an MRI magnitude image.
_target_: pnp.noise.rician.Rician
sigma: 0.05  # the standard deviation of the real part of the noise, and of its imaginary part
