# Spatially correlated noise. The defaults approximate a camera's JPEG at high ISO.
_target_: pnp.noise.camera.Camera
sigma: 6/255     # the standard deviation of a pixel's luminance, which is the mean of its channels
grain: 0.7       # the correlation length of the luminance noise: the standard deviation of its Gaussian filter, in pixels
# fine: 0        # the white fraction of the standard deviation, such as JPEG's quantization error
colour: 0.5      # the ratio of chrominance noise to luminance noise. Independent channels have 1
colour_grain: 2  # the correlation length of the chrominance noise, in pixels
tones: [0.9, 1.2, 1.1, 0.9, 0.6]  # the noise level function: multiples of sigma at evenly spaced intensities
# black: 0       # the intensity of the first entry of tones
# white: 1       # the intensity of the last entry of tones
