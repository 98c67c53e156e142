"""Priors from third-party packages."""

from importlib.util import find_spec

import numpy as np

from priors.adapters.denoiser import CallableDenoiser
from priors.base import Prior
from priors.errors import InputError

MIN_IMAGE_SIZE = 16
"""BM3D fails on an image that is not larger than its blocks, so a smaller one is padded."""
VARIANCE_GRID_SIZE = 16
"""The side of the grid on which BM3D computes its coefficient variances. For white noise, its default of 32 gives no
higher PSNR on the tuning set, and takes over twice as long on a small image."""


def _denoise_bm3d(x: np.ndarray, sigma: float) -> np.ndarray:
    import bm3d

    profile = bm3d.BM3DProfile()
    profile.num_threads = 1  # threaded summation is nondeterministic, which breaks AMP's divergence estimate
    profile.nf = VARIANCE_GRID_SIZE
    padded = np.pad(x, [(0, max(MIN_IMAGE_SIZE - size, 0)) for size in x.shape], "symmetric")
    return bm3d.bm3d(padded, sigma, profile)[: x.shape[0], : x.shape[1]]


def bm3d_prior() -> Prior:
    """Return BM3D (Dabov et al. 2007), from its authors' package."""
    if find_spec("bm3d") is None:
        raise InputError("BM3D is an extra, for non-commercial use only; install it with `pip install bm3d`")
    return CallableDenoiser(_denoise_bm3d, channels=1)
