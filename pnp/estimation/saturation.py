"""Distinguish a blurred image that is clipped from one whose scene only reaches the maximum, such as white paper."""

import numpy as np
import torch
from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.operators.base import Operator
from pnp.solving.tiling import is_tiled, split_into_tiles
from priors.numerics.smoothing import apply_box_filter

FIT_ITERATIONS = 100
"""They fit blurred text to below its 8-bit quantization noise."""
MISFIT_RADIUS, MAX_MISFIT = 4, 2.0
"""The RMS residual within the radius, in standard deviations. Noise gives up to 1.3, and clipping by 10% gives 2.7."""


def has_scene_above_saturation(observation: Observation, kernel: np.ndarray) -> bool:
    """Return whether no image bounded by the saturation level explains the measurements within their noise.

    If one does, the measurements at that level are exact, and treating them as bounds would discard information.
    """
    op, level = observation.op, observation.saturation_level
    assert level is not None
    y = ((observation.y - level) / observation.units.span).float() * observation.get_mask()
    max_variance = (MAX_MISFIT * observation.compute_rms_sigma() / observation.units.span) ** 2
    step_size = float(np.abs(kernel).sum((0, 1)).max()) ** -2
    problems = (tile[1:] for tile in split_into_tiles(op, y)) if is_tiled(op) else [(op, y)]
    residuals = (_compute_nonpositive_fit_residual(*problem, step_size) for problem in problems)
    return any(apply_box_filter(residual.square(), MISFIT_RADIUS).max() > max_variance for residual in residuals)


def _compute_nonpositive_fit_residual(op: Operator, y: Tensor, step_size: float) -> Tensor:
    """Return Ax − y for argmin ‖Ax − y‖² subject to x ≤ 0, by accelerated projected gradient descent."""
    x = extrapolated = op.extend(y)
    for iteration in range(FIT_ITERATIONS):
        previous = x
        x = (extrapolated - step_size * op.adjoint(op.forward(extrapolated) - y)).clamp(max=0)
        extrapolated = torch.lerp(x, previous, -iteration / (iteration + 3))
    return op.forward(x) - y
