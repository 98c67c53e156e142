"""An upper bound on the noise in each octave band. It holds for any scene, since a scene only adds power."""

import numpy as np
from scipy.special import ndtri
from torch import Tensor

from pnp.estimation.noise_network import build_band_masks, to_opponent_channels
from priors.numerics.spectral import dct2


def compute_spectral_ceiling(image: Tensor) -> np.ndarray:
    """Return the robust sigma of the DCT coefficients of `image`, with shape `(luminance or chrominance, band)`.

    It is tight for a periodic pattern, whose power lies in few coefficients.
    """
    magnitudes = dct2(to_opponent_channels(image))[0].abs().numpy()
    bands = [magnitudes[:, mask] for mask in build_band_masks(image.shape[2:])]
    return np.array([[np.median(band[axes]) for band in bands] for axes in (0, slice(1, 3))]) / ndtri(0.75)
