"""Detect outliers among indirect measurements: values that the operator and the other measurements cannot explain."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from pnp.operators.base import Operator
from pnp.operators.holdout import has_dense_random_rows
from pnp.operators.initial_estimate import estimate_by_smoothing
from pnp.operators.restriction import restrict_measurements
from solvers.operator import fit_constant_image

MAX_MEDIAN_RATIO = 9
"""Of a residual to the median magnitude. It is 6 standard deviations, which Gaussian noise exceeds once in 10⁹."""
NEIGHBOR_COUNT = 25
"""The residuals that determine a local standard deviation, to 25%. Fewer measurements are not screened."""
MIN_REDUNDANCY = 0.1
"""The fraction of an outlier's residual that no image can fit. It is 1/2 for a measurement that is taken twice."""
RESOLUTION = 1e-3
"""Relative to the largest, the smallest residual that is tested, and the smallest eigenvalue of AᵀA that is fitted."""
MIN_PERSISTENT_FRACTION = 0.15
"""Of a misfit, after a second data step. In CT trials, outliers kept over 0.3 of it, and valid rays under 0.1."""
MAX_PASSES = 4
"""Each pass holds out the outliers of the previous one, which unmasks smaller ones and clears their neighbors."""
MIN_DROPOUT_FRACTION = 0.1
"""Of the zeros. If fewer have a significant residual, zeros are valid, as are rays through empty space."""
MIN_DISTINCT_FRACTION = 0.9
"""Measurements are continuous if this fraction of them is distinct. None is then exactly 0 by chance."""


def detect_indirect_outliers(op: Operator, values: np.ndarray, is_known: np.ndarray, is_zero: np.ndarray) -> np.ndarray:
    """Return the mask of the outliers among the measurements `values` of one image, `(channels, ...)`.

    An outlier has a significant residual against a smooth reconstruction from the other measurements. So has valid
    detail, such as a grating in k-space or a wire in one CT view, so one of these must also rule out an image:

    - The rows are dense and random, and no image excites one of them alone.
    - Redundant measurements contradict it: a part of its residual remains after a least-squares fit.
    - It is exactly 0 (`is_zero`), like a dropout, and 0 is not a value that the image commonly explains.
    """
    is_outlier = np.zeros_like(is_known)
    if is_known.sum() < NEIGHBOR_COUNT:
        return is_outlier
    y = _normalize_contrast(op, values, is_known)
    has_random_rows = has_dense_random_rows(op)
    is_suspect = is_known if has_random_rows else is_zero
    misfit = np.zeros(values.shape) if has_random_rows else _compute_misfit(op, y, is_known)
    if not (is_suspect.any() or misfit.any()):
        return is_outlier
    is_outlier = is_zero & (misfit > 0)  # of two measurements that contradict each other, a zero is held out first
    for _ in range(MAX_PASSES):
        is_inlier = is_known & ~is_outlier
        inliers = y * torch.from_numpy(is_inlier)
        residual = (y - op.forward(estimate_by_smoothing(_restrict(op, is_inlier), inliers)))[0].abs().numpy()
        previous = is_outlier
        is_outlier = _find_significant(residual, is_known, RESOLUTION * float(inliers.abs().max()))
        dropout_fraction = (is_outlier & is_zero).sum() / max(int(is_zero.sum()), 1)
        if dropout_fraction > 1 / 2:  # the other zeros are dropouts too, which mask each other as in a dead detector
            is_outlier |= is_zero
        elif dropout_fraction < MIN_DROPOUT_FRACTION and not has_random_rows:
            is_outlier &= ~is_zero
        is_outlier &= is_suspect | (misfit > MIN_REDUNDANCY * residual)
        if (is_outlier == previous).all():
            break
    others = values[is_known & ~is_zero]
    if has_random_rows and len(np.unique(others)) > MIN_DISTINCT_FRACTION * others.size:
        is_outlier |= is_zero & (residual > 0)
    return is_outlier


def _compute_misfit(op: Operator, y: Tensor, is_known: np.ndarray) -> np.ndarray:
    """Return the magnitudes of the significant residuals of a least-squares fit to `y`, and 0 for the others.

    A damped, iterative data step also leaves a residual in the range of A. A second step removes that one, but not a
    contradiction between redundant measurements.
    """
    restricted, rho = _restrict(op, is_known), RESOLUTION * op.gain**2
    fitted = restricted.data_step(y, fit_constant_image(op, 0 * y)[0], rho)
    misfit = (y - op.forward(fitted))[0].abs().numpy()
    misfit *= is_known & (misfit > max(MAX_MEDIAN_RATIO * np.median(misfit[is_known]), RESOLUTION))
    if misfit.any():
        refined_misfit = (y - op.forward(restricted.data_step(y, fitted, rho)))[0].abs().numpy()
        misfit *= refined_misfit > MIN_PERSISTENT_FRACTION * misfit
    return misfit


def _restrict(op: Operator, mask: np.ndarray) -> Operator:
    """Return the operator of the measurements in `mask`. If that is all of them, it keeps its closed forms."""
    return op if mask.all() else restrict_measurements(op, torch.from_numpy(mask)[None])


def _normalize_contrast(op: Operator, values: np.ndarray, is_known: np.ndarray) -> Tensor:
    """Return the known `values` less those of the best constant image, as a float32 batch within [−1, 1]."""
    y = torch.from_numpy(np.where(is_known, values, 0))[None].to(op.required_dtype or torch.float64)
    centered = y - fit_constant_image(_restrict(op, is_known), y)[1]
    return (centered / (centered.abs().max() or 1)).float()


def _find_significant(magnitudes: np.ndarray, is_known: np.ndarray, minimum: float) -> np.ndarray:
    """Return where the residual `magnitudes` exceed `minimum` and `MAX_MEDIAN_RATIO` times their median.

    The median is the larger of the channel's and the local one. The local one follows the
    decay of a spectrum, and noise that depends on the signal.
    """
    is_significant = np.zeros_like(is_known)
    is_long = np.array(magnitudes.shape[1:]) > 2  # excludes the axis of real and imaginary parts
    window = np.where(is_long, round(NEIGHBOR_COUNT ** (1 / max(int(is_long.sum()), 1))) | 1, 1)
    for channel, (values, mask) in enumerate(zip(magnitudes, is_known, strict=True)):
        if not mask.any():
            continue
        median = np.median(values[mask])
        max_medians = values / MAX_MEDIAN_RATIO
        is_large = mask & (values > minimum) & (max_medians > median)
        if is_large.any():
            padded = np.pad(np.where(mask, values, median), [(size // 2, size // 2) for size in window], "symmetric")
            neighbors = sliding_window_view(padded, window.tolist())[is_large].reshape(-1, window.prod())
            is_significant[channel][is_large] = max_medians[is_large] > np.median(neighbors, axis=1)
    return is_significant
