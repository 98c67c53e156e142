# Samples of the image's Fourier transform.
_target_: pnp.tasks.mri
sigma: 0      # as in denoise
mask: radial  # the frequencies that are sampled: radial, cartesian, variable, brain10, brain20, brain30, or a file
rate: 0.3     # the fraction of the frequencies that a radial, cartesian or variable mask samples
