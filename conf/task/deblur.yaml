# Convolution with a known kernel.
_target_: pnp.tasks.deblur
sigma: 2.55/255    # as in denoise
kernel: shake      # a file, or one of shake, gaussian, disk, motion, lensless, coded_exposure, coded_aperture, and
                   # levin1 to levin8
size: 17           # the width in pixels of a synthetic kernel
boundary: unknown  # unknown lets pixels outside the image contribute to it, as in a real photograph; periodic wraps
                   # around
background: null   # the value to subtract from a kernel file; by default it is estimated
