"""A permutation test of whether single-pixel measurements belong to the stated patterns.

If they do, their back-projection is smoother, or sparser, than that of the same measurements in random order. If they
do not, it is statistically indistinguishable from one.
"""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from pnp.operators import Operator
from pnp.operators.abilities import GroupedMeasurements
from pnp.operators.initial_estimate import INITIAL_ESTIMATE_RHO
from priors.errors import InputError
from priors.numerics.smoothing import apply_box_filter
from priors.numerics.spectral import dct2
from solvers.operator import fit_constant_image

PERMUTATIONS_PER_ROUND = 8
MAX_ROUND_COUNT = 4
"""After this many rounds, the standard deviation under the null hypothesis has a relative error of 1/8."""
EARLY_STOPPING_Z_SCORE = 12
BLUR_RADII = (1, 3)
"""Of the low-pass statistics: the smaller one detects text, and the larger one a photograph in strong noise."""
MIN_Z_SCORE = 3.5
"""The significance threshold. Mismatched measurements exceed it in about 1% of cases."""
MIN_MEASUREMENT_COUNT, MIN_EXPECTED_Z_SCORE = 300, 10
"""m random patterns on N pixels give a photograph a z-score of about m √(2 / N). Below these the test lacks power."""
STATISTIC_STD_FLOOR = 1e-3
"""Added to each statistic's standard deviation, so that differences at the level of rounding are not significant."""
WINSORIZED_FRACTION = 0.01
"""The fraction that is clipped at each end for a second set of statistics, which a few outliers cannot dominate."""
MIN_AUTOCORRELATION_RATIO = 1.3
"""The other flatten order is indicated if it raises the correlation between adjacent lines by this factor."""
OVERRIDE_HINT = "to skip this test, add task.check=false"


def validate_pattern_consistency(
    op: Operator, measurements: np.ndarray, alternatives: Mapping[str, Callable[[], np.ndarray]]
) -> None:
    """Raise InputError if the `measurements` of one image fail the permutation test.

    `alternatives` maps a setting to a function that returns the measurements as that setting would arrange them.
    """
    if compute_structure_z_score(op, measurements) >= MIN_Z_SCORE:
        return
    for setting, rearrange in alternatives.items():
        if compute_structure_z_score(op, rearrange()) >= 2 * MIN_Z_SCORE:
            raise InputError(f"the measurements do not fit these patterns, but they do with {setting}; {OVERRIDE_HINT}")
    if measurements.size >= max(MIN_MEASUREMENT_COUNT, MIN_EXPECTED_Z_SCORE * (op.shape[0] * op.shape[1] / 2) ** 0.5):
        raise InputError(
            "the measurements are uncorrelated under these patterns, so they are of other patterns, out of order, or "
            f"dominated by noise; check the file, its order and any seed, or {OVERRIDE_HINT}"
        )


@torch.no_grad()
def validate_flattening(op: Operator, measurements: np.ndarray, flatten: str) -> None:
    """Raise InputError if the order `flatten` shears the image. On a square image it transposes, undetectably."""
    height, width = op.shape
    centered = _subtract_dc_response(op, measurements)
    if height == width or centered is None:
        return
    pixels = _reconstruct_standardized(op, centered[None])[0, 0].numpy().ravel(order="C" if flatten == "C" else "F")
    lags = (width, height) if flatten == "C" else (height, width)
    stated, alternative = (np.mean(pixels[lag:] * pixels[:-lag]) for lag in lags)
    if alternative > max(MIN_AUTOCORRELATION_RATIO * stated, stated + MIN_Z_SCORE * (2 / pixels.size) ** 0.5):
        raise InputError(
            "the measurements do not fit these patterns, but they do with "
            f"task.flatten={'F' if flatten == 'C' else 'C'} or, transposed, with task.shape=[{width},{height}]; "
            f"{OVERRIDE_HINT}"
        )


@torch.no_grad()
def compute_structure_z_score(op: Operator, measurements: np.ndarray) -> float:
    """Return the largest |z-score| of the image statistics, relative to those of permuted `measurements`."""
    centered = _subtract_dc_response(op, measurements)
    if centered is None:
        return np.inf
    winsorized = centered.clamp(*np.quantile(centered.numpy(), [WINSORIZED_FRACTION, 1 - WINSORIZED_FRACTION]))
    variants = torch.stack([centered, winsorized])
    indices = np.arange(len(centered))
    if isinstance(op, GroupedMeasurements):  # a measurement of the mean is not permuted
        indices = indices[np.broadcast_to(op.groups() >= 0, op.output.layout).ravel()]
    rng = np.random.default_rng(0)
    observed = _compute_image_statistics(op, variants)
    null_samples = []
    for _ in range(MAX_ROUND_COUNT):
        batch = variants.repeat(PERMUTATIONS_PER_ROUND, 1, 1)
        for pair in batch:
            pair[:, indices] = pair[:, rng.permutation(indices)]
        null_samples += np.split(_compute_image_statistics(op, batch.flatten(0, 1)), PERMUTATIONS_PER_ROUND)
        null_std = np.std(null_samples, 0, ddof=1) + STATISTIC_STD_FLOOR
        z_score = float(np.max(np.abs(observed - np.mean(null_samples, 0)) / null_std))
        if z_score > EARLY_STOPPING_Z_SCORE:
            break
    return z_score


def _subtract_dc_response(op: Operator, measurements: np.ndarray) -> Tensor | None:
    """Return the residual of the best constant image, with peak 1, or None if it is zero, which fits any patterns."""
    y = torch.from_numpy(np.where(np.isnan(measurements), np.nanmedian(measurements), measurements))[None, None]
    residual = (y - fit_constant_image(op, y)[1]).flatten()
    peak = residual.abs().max()
    return (residual / peak).float() if peak > 1e-6 * y.abs().max() else None


def _reconstruct_standardized(op: Operator, batch: Tensor) -> Tensor:
    """Return the Tikhonov solution for each row of measurements in `batch`, with mean 0 and standard deviation 1."""
    zeros = batch.new_zeros(len(batch), 1, *op.domain)
    x = op.data_step(batch.view(-1, 1, *op.output.layout), zeros, INITIAL_ESTIMATE_RHO * op.gain**2)
    x = x - x.mean((2, 3), keepdim=True)
    return x / (x.std((2, 3), keepdim=True) + 1e-30)


def _compute_image_statistics(op: Operator, batch: Tensor) -> np.ndarray:
    """Return, per row of `batch`, the logarithms of its image's low-pass energies, pixel kurtosis and DCT kurtosis."""
    x = _reconstruct_standardized(op, batch)
    moments = [*(apply_box_filter(x, radius).square() for radius in BLUR_RADII), x**4, dct2(x) ** 4]
    return np.log(np.transpose([moment.mean((1, 2, 3)).numpy() + 1e-30 for moment in moments]))
