# A Bayer mosaic, with one color at each pixel.
_target_: pnp.tasks.demosaic
sigma: 0       # as in denoise
pattern: RGGB  # the colors of each 2x2 cell, row by row: RGGB, BGGR, GRBG or GBRG
