# Sparse wavelet details.
_target_: priors.wavelet.WaveletPrior
method: wavelet        # as in tv
p: 0.7                 # as in tv
gain: 2.35             # as in tv
growth: 0.35           # as in tv
decay: 0.6             # the ratio of the weights of a level and the next finer level
wavelet: haar          # an orthogonal wavelet of PyWavelets: haar, dbN, symN or coifN
levels: 3              # the number of decomposition levels
shift_invariant: true  # true uses the undecimated frame, which averages over all shifts. false uses the orthogonal
                       # transform, whose proximal operator is one shrinkage
brightness: null       # as in tv
