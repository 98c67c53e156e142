# Super-resolution: a downsampled image.
_target_: pnp.tasks.superres
sigma: 0         # as in denoise
factor: 2        # the downsampling factor along each axis
filter: bicubic  # the antialiasing filter: bicubic, as in a resize, or box, as on a sensor
kernel: null     # instead of the filter: a kernel as for deblur, followed by subsampling from the top-left pixel
size: 9          # as in deblur
