"""Full-reference metrics. Each takes an estimate and the ground truth, `(H, W)` or `(H, W, 3)`, with peak 1.

The function names are the metrics' public names, to which `conf/metric/` refers.
"""

import numpy as np
import skimage.metrics  # loads lazily; its PSNR is avoided because it would import all of scipy.stats

MAX_PSNR = 100.0
"""The PSNR in dB of an exact reconstruction, so that means stay finite."""
SSIM_WINDOW_SIZE = 7
"""scikit-image's default, in pixels."""


def psnr(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the peak signal-to-noise ratio in dB, −10 log₁₀ mean((estimate − truth)²), capped at `MAX_PSNR`."""
    with np.errstate(divide="ignore"):
        return min(float(-10 * np.log10(np.square(estimate - truth).mean(dtype=float))), MAX_PSNR)


def ssim(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean structural similarity in uniform windows, or NaN if a side is below `SSIM_WINDOW_SIZE`."""
    if min(truth.shape[:2]) < SSIM_WINDOW_SIZE:
        return float("nan")
    channel_axis = 2 if truth.ndim == 3 else None
    return float(
        skimage.metrics.structural_similarity(
            truth.astype(float), estimate.astype(float), data_range=1, channel_axis=channel_axis
        )
    )


def mae(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean absolute error, mean(|estimate − truth|)."""
    return float(np.abs(estimate - truth).mean(dtype=float))
