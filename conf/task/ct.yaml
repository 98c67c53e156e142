# A parallel-beam sinogram.
_target_: pnp.tasks.ct
sigma: 0         # as in denoise
angles: 30       # a number of views over 180 degrees, or a list or a file of degrees
detectors: null  # the number of detectors, each one pixel wide; the default covers the diagonal
centre: null     # the zero-based detector index of the rotation axis; the default is the middle detector
