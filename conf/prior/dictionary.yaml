# Sparse coding: each patch is a linear combination of a few learned atoms.
_target_: priors.dictionary.prior.DictionaryPrior
method: ksvd        # as in tv
weights: null       # as in gaussian
multiscale: false   # true uses 12x12 atoms with 6x6 atoms on their quadrants, and false uses 8x8 atoms
adapt: 0            # the number of K-SVD iterations that adapt the atoms to the input image. Above 0 the prior is not
                    # differentiable
stride: 2           # as in gmm
# gain: 1.1         # patches are coded until their RMS error is this multiple of sigma
# every: 8          # the number of solver iterations between adaptations
# sample: 30000     # the maximum number of patches in a K-SVD iteration
# guessed: 0.5      # the weight of unmeasured pixels in K-SVD, where measured pixels have weight 1
# colour: opponent  # as in gmm
