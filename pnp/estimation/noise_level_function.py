"""Fit an affine noise level function, variance against intensity, to one image (after Foi et al. 2008)."""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from pnp.estimation.noise_sample import NoiseSample
from pnp.estimation.white_noise import fit_local_planes

BLOCK_SIZE, MIN_STRIDE = 8, 4
_INDEX_SUMS = np.add.outer(np.arange(BLOCK_SIZE), np.arange(BLOCK_SIZE)).ravel()
IS_HIGH_FREQUENCY, IS_MID_FREQUENCY = _INDEX_SUMS >= 8, (_INDEX_SUMS >= 5) & (_INDEX_SUMS < 8)
"""Two sets of DCT coefficients. White noise makes them independent, so selection by one does not bias the other."""
_DCT_BASIS = scipy.fft.dctn(
    np.eye(BLOCK_SIZE**2).reshape(-1, BLOCK_SIZE, BLOCK_SIZE), axes=(1, 2), norm="ortho"
).reshape(BLOCK_SIZE**2, -1)
MIN_BLOCK_COUNT, MAX_BLOCK_COUNT = 30, 20_000
"""They determine the function to about 10% and 1%."""
MAX_MID_FREQUENCY_RATIO = 1.4
"""A block is flat if its mid-frequency variance is within this multiple of the fit, as 90% of pure noise is."""
MAX_HIGH_FREQUENCY_RATIO = 3.0
"""The same bound on the high-frequency variance, which pure noise never exceeds."""
INTENSITY_BIN_COUNT = 8
"""For the initial estimate."""
IRLS_ITERATIONS = 10
"""The selection of blocks converges within these."""
MIN_MEAN_IMPROVEMENT = 0.02
"""Threshold on the decrease of the mean log variance. Below it sigma varies by about 10%, which is negligible."""
MIN_LOG_LIKELIHOOD_RATIO = 25.0
"""Against constant variance. Chance gives under 5, and texture under faint noise up to 20."""


@dataclass(frozen=True)
class NoiseLevelFunction:
    """variance = slope (intensity − root), in the sample's units."""

    slope: float
    root: float
    is_significant: bool
    """Whether a likelihood-ratio test prefers it to a constant variance."""
    mean_intensity: float
    """Of the flat blocks."""


def fit_noise_level_function(sample: NoiseSample, known_slope: float | None = None) -> NoiseLevelFunction | None:
    """Return the fit, or None if too few blocks are flat or the slope is not positive.

    Iteratively reweighted least squares minimizes Σ (v − f(m))² / f(m)² over the flat blocks, where m is a block's
    mean, v its high-frequency variance, and f in the weights and in the selection is the previous iterate.
    """
    means, variances, mid_variances = _compute_block_statistics(sample)
    if len(means) < MIN_BLOCK_COUNT or not variances.any():
        return None
    predicted = _compute_binned_medians(means, variances)
    for _ in range(IRLS_ITERATIONS):
        is_flat = mid_variances <= MAX_MID_FREQUENCY_RATIO * predicted
        is_flat &= variances <= MAX_HIGH_FREQUENCY_RATIO * predicted
        if is_flat.sum() < MIN_BLOCK_COUNT:
            return None
        weights = is_flat / predicted**2
        center = np.average(means, weights=weights)
        center_variance = np.average(variances, weights=weights)
        covariance = np.average((means - center) * (variances - center_variance), weights=weights)
        slope = known_slope or covariance / (np.average((means - center) ** 2, weights=weights) + 1e-30)
        predicted = np.maximum(center_variance + slope * (means - center), _compute_variance_floor(variances[is_flat]))
    if not slope > 0:
        return None
    fitted_nll = np.mean(np.log(predicted[is_flat]) + variances[is_flat] / predicted[is_flat])
    improvement = np.log(variances[is_flat].mean()) + 1 - fitted_nll
    # Blocks overlap, so the high-frequency fraction of the flat pixels also bounds the degrees of freedom.
    degrees_of_freedom = min(
        is_flat.mean() * sample.mask.sum() * IS_HIGH_FREQUENCY.mean(), is_flat.sum() * IS_HIGH_FREQUENCY.sum()
    )
    log_likelihood_ratio = improvement * degrees_of_freedom / 2
    is_significant = bool(improvement > MIN_MEAN_IMPROVEMENT and log_likelihood_ratio > MIN_LOG_LIKELIHOOD_RATIO)
    root = float(center - center_variance / slope)
    return NoiseLevelFunction(float(slope), root, is_significant, float(means[is_flat].mean()))


def _compute_block_statistics(sample: NoiseSample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each complete block's mean, high-frequency variance and mid-frequency variance."""
    if sample.is_scattered:
        means, variances, _ = fit_local_planes(sample)
        return means, variances, variances / 1.5  # selection by the fitted variance itself needs a wider margin
    period = sample.period
    size = BLOCK_SIZE * period
    if min(sample.planes.shape[1:]) < size:
        return np.empty(0), np.empty(0), np.empty(0)
    stride = max(MIN_STRIDE, int((sample.planes.size / MAX_BLOCK_COUNT) ** 0.5))
    stride |= period - 1  # an odd stride visits every phase of a mosaic
    values, masks = (
        np.lib.stride_tricks.sliding_window_view(array, (size, size), (1, 2))[:, ::stride, ::stride, ::period, ::period]
        for array in (sample.planes, sample.mask)
    )
    blocks = values.reshape(-1, BLOCK_SIZE**2)[masks.reshape(-1, BLOCK_SIZE**2).all(1)]
    power = np.square(blocks @ _DCT_BASIS.astype(np.float32)) / (1 - sample.interpolated_fraction) ** 2
    return (
        blocks.mean(1, dtype=float),
        power[:, IS_HIGH_FREQUENCY].mean(1, dtype=float),
        power[:, IS_MID_FREQUENCY].mean(1, dtype=float),
    )


def _compute_variance_floor(variances: np.ndarray) -> float:
    """Return a lower bound on the predicted variance, which bounds the weights of blocks near the root."""
    return 0.1 * float(variances.mean()) + 1e-30


def _compute_binned_medians(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return, for each block, the median variance in its intensity bin."""
    bins = np.digitize(means, np.linspace(means.min(), means.max(), INTENSITY_BIN_COUNT + 1)[1:-1])
    medians = [np.median(variances[bins == n]) if (bins == n).any() else 0 for n in range(INTENSITY_BIN_COUNT)]
    return np.maximum(np.array(medians)[bins], _compute_variance_floor(variances))
