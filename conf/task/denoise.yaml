# Denoising: the operator is the identity.
_target_: pnp.tasks.denoise
sigma: 25/255  # the standard deviation of the Gaussian noise that a comparison adds, for images in 0..1. For real data
               # it is estimated unless you give it
# mosaic: 1    # the period of a raw image's color filter array: 2 for a Bayer mosaic. Each plane is denoised separately
