"""Estimate the standard deviation of white noise from one image, complete or with scattered pixels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtri

from pnp.estimation.noise_sample import NoiseSample


class EigenvalueRange(NamedTuple):
    """A range of the ascending eigenvalues of a patch covariance matrix, from ninth `start` to ninth `stop`."""

    start: int
    stop: int
    bias: float
    """For pure noise, 1 − mean / variance, in units of √(dimensions / patches): a semicircle law of radius 2."""


LOWEST_THIRD = EigenvalueRange(0, 3, 1.1)
LOWEST_NINTH = EigenvalueRange(0, 1, 1.5)
LOWER_MIDDLE = EigenvalueRange(1, 5, 0.55)

MAX_WINDOW_COUNT = 30_000
"""A sample of this size determines sigma to about 1%."""
PATCH_SIZE = 6
"""Even, for mosaics, and small enough to fit between edges."""
MIN_PATCH_COUNT = 250
"""This many of the flattest patches are always selected: several for each of the 36 dimensions."""
MAX_SELECTION_ITERATIONS = 5
CONVERGED_PATCH_FRACTION = 0.98
"""An iteration that retains this fraction of the patches changes sigma by under 1%."""
MIN_CHANNEL_RATIO = 1.3
"""Channels whose sigmas differ by less than this ratio share one. The estimates themselves vary by up to 15%."""
PIXELS_PER_WINDOW = 24
"""The mean number of known pixels per plane fit. Windows with under half as many are excluded."""
NOISE_QUANTILE, INLIER_QUANTILE, CHECK_QUANTILE = 0.15, 0.9, 0.25
"""The quantiles of `_estimate_scattered_sigma`."""
MIN_TEXTURE_CORRECTION = 0.4
"""The lower bound on the factor by which the texture correction multiplies the variance of scattered pixels."""
MIN_PAIR_COUNT = 300
"""This many pixel pairs determine a variance to about 15%."""
TRIM_FRACTION, TRIMMED_MEAN_FACTOR = 0.8, 0.79
"""The fraction of the absolute differences that is kept, to reject edges, and its mean for noise of sigma 1."""


def estimate_channel_sigmas(sample: NoiseSample, has_fine_texture: bool) -> np.ndarray:
    """Return the noise sigma in the sample's units: shape `(channels,)` if the channels differ, and `(1,)` otherwise.

    Args:
        sample: the image.
        has_fine_texture: whether the image is unblurred, so that its texture must be subtracted from the estimate.
    """
    channels = map(sample.select_channel, range(len(sample.planes)))
    sigmas = np.array([_estimate_sigma(channel, has_fine_texture) for channel in channels])
    sigmas /= 1 - sample.interpolated_fraction
    return sigmas if sigmas.max() > MIN_CHANNEL_RATIO * sigmas.min() else np.array([compute_rms(sigmas)])


def compute_rms(values: ArrayLike) -> float:
    """Return the root mean square of `values`."""
    return float(np.sqrt(np.mean(np.square(values))))


def _estimate_sigma(sample: NoiseSample, has_fine_texture: bool) -> float:
    if not sample.mask.any():
        return 0.0
    return _estimate_scattered_sigma(sample) if sample.is_scattered else _estimate_pca_sigma(sample, has_fine_texture)


def _sample_windows(sample: NoiseSample, size: int, stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `MAX_WINDOW_COUNT` square windows and their masks, each of shape `(windows, size²)`."""
    windows, masks = (
        np.lib.stride_tricks.sliding_window_view(array, (size, size), (1, 2))[:, ::stride, ::stride]
        for array in (sample.planes, sample.mask)
    )
    grid_shape = windows.shape[:3]
    window_count = math.prod(grid_shape)
    if window_count <= MAX_WINDOW_COUNT:
        flat_index = np.arange(window_count)
    else:
        flat_index = np.sort(np.random.default_rng(0).integers(window_count, size=MAX_WINDOW_COUNT))
    index = np.unravel_index(flat_index, grid_shape)
    values = windows[index].reshape(-1, size**2)
    return values, np.ones(values.shape, bool) if sample.mask.all() else masks[index].reshape(-1, size**2)


def _estimate_eigenvalue_variance(eigenvalues: np.ndarray, patch_count: int, selection: EigenvalueRange) -> float:
    """Return mean(selected eigenvalues) / (1 − bias √(dimensions / patch_count)), which is unbiased for white noise."""
    dimension = len(eigenvalues)
    mean = eigenvalues[selection.start * dimension // 9 : math.ceil(selection.stop * dimension / 9)].mean()
    return mean / max(1 - selection.bias * (dimension / patch_count) ** 0.5, 0.3)  # the law fails for very few patches


def _estimate_pca_sigma(sample: NoiseSample, has_fine_texture: bool) -> float:
    """Return sigma from the smallest principal components of weakly textured patches (Liu et al. 2013).

    Two steps alternate: the variance is estimated from the lowest eigenvalues of the selected patches' covariance, and
    the patches are selected whose energy is within the 1 − 10⁻⁵ quantile of variance χ². Texture raises the lowest
    eigenvalues too. With `has_fine_texture`, the slope of the eigenvalue spectrum is extrapolated to remove it.
    """
    period = sample.period
    size = min(PATCH_SIZE, min(sample.planes.shape[1:]) // 4 * 2)
    if size < 2 * period:
        return 0.0
    patches, masks = _sample_windows(sample, size, period)
    patches = patches[masks.all(1)]
    if len(patches) < 3 * size**2:
        return _estimate_scattered_sigma(sample)
    phases = (np.indices((size, size)) % period * np.array([period, 1])[:, None, None]).sum(0).ravel()
    phase_averaging = ((phases[:, None] == phases) / (size // period) ** 2).astype(np.float32)
    centered = patches - patches @ phase_averaging
    energies = np.einsum("ij,ij->i", centered, centered)
    order = energies.argsort()
    energies = energies[order]
    patches = (patches[order] - patches.mean(0)).astype(np.float64)
    energy_threshold = chdtri(size**2 - period**2, 1e-5)
    count = next_count = len(patches)
    for _ in range(MAX_SELECTION_ITERATIONS):
        count = next_count
        selected = patches[:count]
        mean = selected.mean(0)
        eigenvalues = np.linalg.eigvalsh(selected.T @ selected / count - np.outer(mean, mean)).clip(1e-30)
        variance = _estimate_eigenvalue_variance(eigenvalues, count, LOWEST_THIRD)
        next_count = max(int(energies.searchsorted(variance * energy_threshold)), min(len(patches), MIN_PATCH_COUNT))
        if next_count >= CONVERGED_PATCH_FRACTION * count:
            break
    if has_fine_texture:
        lowest_variance = _estimate_eigenvalue_variance(eigenvalues, count, LOWEST_NINTH)
        flatness = lowest_variance / _estimate_eigenvalue_variance(eigenvalues, count, LOWER_MIDDLE)
        # Pure noise has a flatness of 1. The extrapolation lowers the variance by a factor of 2.8 at most.
        variance = lowest_variance * np.clip(flatness, 0.5, 1) ** 1.5
    return float(variance**0.5)


def fit_local_planes(sample: NoiseSample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each window's mean, and the residual variance and degrees of freedom of its least-squares plane."""
    size = min(math.ceil((PIXELS_PER_WINDOW / sample.mask.mean()) ** 0.5), *sample.planes.shape[1:])
    values, masks = _sample_windows(sample, size)
    has_enough_pixels = masks.sum(1) >= PIXELS_PER_WINDOW // 2
    masks = masks[has_enough_pixels]
    values = values[has_enough_pixels] * masks
    design = np.stack([np.ones(size**2), *np.indices((size, size)).reshape(2, -1) / size - 0.5], 1)
    outer_products = (design[:, :, None] * design[:, None]).reshape(-1, 9)
    gram = (masks @ outer_products).reshape(-1, 3, 3) + 1e-9 * np.eye(3)
    coefficients = np.linalg.solve(gram, (values @ design)[..., None])[..., 0]
    degrees_of_freedom = masks.sum(1) - 3
    variances = ((values - coefficients @ design.T) ** 2 * masks).sum(1) / degrees_of_freedom
    return values.sum(1) / masks.sum(1), variances, degrees_of_freedom


def _estimate_scattered_sigma(sample: NoiseSample) -> float:
    """Return sigma from the residual variances of local planes, by matching a low quantile to the χ² distribution.

    The `NOISE_QUANTILE`, which texture barely moves, is taken among the windows within the `INLIER_QUANTILE` of pure
    noise. Pure noise gives the same estimate at the `CHECK_QUANTILE`. Texture gives more there, and the ratio of the
    two estimates corrects the first.
    """
    _, variances, degrees_of_freedom = fit_local_planes(sample)
    if not len(variances):
        return 0.0
    median_degrees = np.median(degrees_of_freedom)

    def compute_null_quantile(probability: float) -> float:
        return chdtri(median_degrees, 1 - probability) / median_degrees

    variance = np.quantile(variances, 0.05)
    for _ in range(4):
        inliers = variances[variances <= variance * compute_null_quantile(INLIER_QUANTILE)]
        variance = np.quantile(inliers, NOISE_QUANTILE) / compute_null_quantile(NOISE_QUANTILE * INLIER_QUANTILE)
    check_variance = np.quantile(variances, CHECK_QUANTILE) / compute_null_quantile(CHECK_QUANTILE)
    variance *= np.clip(variance / (check_variance or 1), MIN_TEXTURE_CORRECTION, 1)
    return float(variance**0.5)


def estimate_nugget_sigma(sample: NoiseSample) -> float | None:
    """Return √(2 γ(1) − γ(2)), the robust semivariogram γ extrapolated to lag 0, or None for too few pixel pairs.

    The semivariogram of texture grows with the lag and that of white noise does not, so pure texture gives about 0.
    """
    planes, mask = sample.planes, sample.mask
    semivariances = []
    for lag in (1, 2):
        pairs = [(np.s_[:, lag:], np.s_[:, :-lag]), (np.s_[:, :, lag:], np.s_[:, :, :-lag])]
        differences = np.abs(np.concatenate([(planes[a] - planes[b])[mask[a] & mask[b]] for a, b in pairs]))
        if len(differences) < MIN_PAIR_COUNT:
            return None
        trimmed_mean = np.sort(differences)[: int(TRIM_FRACTION * len(differences))].mean()
        semivariances.append((trimmed_mean / TRIMMED_MEAN_FACTOR) ** 2)
    return float(max(2 * semivariances[0] - semivariances[1], 0) ** 0.5)
