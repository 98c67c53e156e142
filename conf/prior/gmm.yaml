# A Gaussian mixture over 8x8 patches, as in EPLL.
_target_: priors.gmm.prior.GMMPrior
method: epll        # as in tv
weights: null       # as in gaussian
estimate: mean      # mean is a patch's posterior mean, and map is the Wiener filter of its most probable component
stride: 3           # the distance between patches in pixels. 1 uses every patch, and is slowest
# colour: opponent  # opponent denoises luminance and two chrominance channels, and channels denoises red, green and
                    # blue separately
