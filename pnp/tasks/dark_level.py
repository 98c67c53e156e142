"""Estimation of a detector's dark level, its constant offset, from measurements with nonnegative patterns."""

import numpy as np
import torch
from torch import Tensor

from pnp.operators import Matrix, Operator
from pnp.operators.dense import DenseMatrix
from pnp.operators.initial_estimate import INITIAL_ESTIMATE_RHO, estimate_by_smoothing
from priors.numerics.smoothing import apply_box_filter
from solvers.operator import fit_constant_image

MIN_TRANSMISSION = 0.1
"""Micromirror patterns transmit at least this fraction of the light. The rows of a scanner are far sparser."""
MIN_Z_SCORE = 3
"""The significance threshold. Subtracting a spurious level costs no more than losing one measurement."""
MIN_MEASUREMENT_COUNT = 32
"""With fewer measurements, a dark level cannot be distinguished from image detail."""
MIN_RELATIVE_RESIDUAL = 1e-4
"""If a constant image explains a constant offset to within this residual, the offset is not identifiable."""


def estimate_dark_level(op: Operator, measurements: np.ndarray) -> np.ndarray:
    """Return the dark level of each column of the `(m, columns)` measurements, or 0 where it is not significant.

    A constant offset back-projects to a rough image. The estimate is the least-squares coefficient of that image's
    high-pass part in the high-pass part of the reconstruction.
    """
    zeros = np.zeros(measurements.shape[1])
    if not _has_micromirror_patterns(op) or len(measurements) < MIN_MEASUREMENT_COUNT:
        return zeros
    median = np.nanmedian(measurements, 0)
    # A dropped measurement would count as detail.
    imputed = np.where(np.isnan(measurements) | ((measurements == 0) & (median != 0)), median, measurements)
    y = torch.from_numpy(np.vstack([np.ones(len(measurements)), imputed.T]))[:, None]
    centered = y - fit_constant_image(op, y)[1]
    if centered[0].norm() < MIN_RELATIVE_RESIDUAL * y[0].norm():
        return zeros
    details = _reconstruct_high_pass(op, centered).flatten(1).numpy()
    offset_detail, image_details = details[0], details[1:]
    dark_levels = image_details @ offset_detail / (offset_detail @ offset_detail)
    residuals = image_details - dark_levels[:, None] * offset_detail
    standard_errors = residuals.std(1) / np.linalg.norm(offset_detail)
    return np.where(np.abs(dark_levels) > MIN_Z_SCORE * standard_errors, dark_levels, 0)


def _has_micromirror_patterns(op: Operator) -> bool:
    if not isinstance(op, Matrix) or not isinstance(op.matrix, DenseMatrix) or op.blockwise or op.channels:
        return False
    entries = op.matrix.value
    return bool(entries.min() >= 0 and entries.mean() > MIN_TRANSMISSION * entries.max())


def _reconstruct_high_pass(op: Operator, y: Tensor) -> Tensor:
    """Return the correction that a data step makes to a smooth estimate."""
    smooth = apply_box_filter(estimate_by_smoothing(op, y), 1)
    return op.data_step(y, smooth, INITIAL_ESTIMATE_RHO * op.gain**2) - smooth
