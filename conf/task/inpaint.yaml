# Missing pixels.
_target_: pnp.tasks.inpaint
sigma: 0      # as in denoise
missing: 0.7  # the fraction of the pixels that is removed at random
hole: 1       # the width in pixels of the holes that they form; at 1 the pixels are independent
mask: null    # an image that marks the known pixels, in place of missing
known: null   # white or black: the color of the known pixels in the mask. It is white, unless real data show otherwise
