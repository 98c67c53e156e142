"""Synthetic blur kernels, by name."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d


def _compute_radii(size: int) -> np.ndarray:
    """Return the distance of each pixel of a `(size, size)` grid from the pixel at index `size // 2`."""
    return np.hypot(*np.ogrid[-(size // 2) : size - size // 2, -(size // 2) : size - size // 2])


def _sample_shake_kernel(size: int, rng: np.random.Generator) -> np.ndarray:
    """Return the trace of a smooth random walk, whose velocity decorrelates over a few hundred of its 2000 steps."""
    path = gaussian_filter1d(rng.standard_normal((2, 2000)), 120).cumsum(1)
    path -= (path.max(1, keepdims=True) + path.min(1, keepdims=True)) / 2
    path *= max(size - 4, 0.5) / 2 / np.abs(path).max()
    return gaussian_filter(np.histogram2d(path[0], path[1], size, [(-size / 2, size / 2)] * 2)[0], 0.5)


def _search_binary_code(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Return the one of 2000 random binary codes that maximizes the minimum of |FFT| (Raskar et al. 2006)."""
    codes = (rng.random((2000, *shape)) < 0.5).astype(float)
    codes[:, 0, 0] = codes[:, -1, -1] = 1
    spectra = np.abs(np.fft.rfft2(codes, [4 * size - 3 for size in shape]))
    return codes[spectra.min((1, 2)).argmax()]


def _sample_diffuser_kernel(size: int, rng: np.random.Generator) -> np.ndarray:
    """Return a model of a diffuser's caustic (Antipa et al. 2018): Gaussian spots on 5% of the pixels."""
    order = rng.permutation(size * size).reshape(size, size)
    return gaussian_filter(1.0 * (order <= size * size // 20), 0.7, mode="constant")


BLUR_KERNELS: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    "shake": _sample_shake_kernel,
    "gaussian": lambda size, rng: np.exp(-0.5 * (_compute_radii(size) / (size / 8)) ** 2),
    "disk": lambda size, rng: np.clip(size / 2 - _compute_radii(size), 0, 1),
    "motion": lambda size, rng: np.ones((1, size)),
    "lensless": _sample_diffuser_kernel,
    "coded_exposure": lambda size, rng: _search_binary_code((1, size), rng),
    "coded_aperture": lambda size, rng: _search_binary_code((size, size), rng),
}
"""Functions from a width in pixels and a random generator to an unnormalized kernel."""
