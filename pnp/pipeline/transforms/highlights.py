"""Separation of saturated light sources that are too bright for a prior, before deblurring."""

from dataclasses import replace
from typing import Self

import torch
from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.estimation.units import estimate_deblurred_units
from pnp.operators.abilities import ConvolutionOperator
from pnp.operators.base import Operator
from pnp.operators.restriction import get_base_operator
from pnp.pipeline.transforms.base import Restore, SourceSeparation
from priors.numerics.smoothing import apply_box_filter, fill_gaps

MAX_PRIOR_INTENSITY = 2.0
"""Relative to the saturation level. The priors are trained below it, and the censored fidelity alone suffices."""
MIN_CENSORED_FRACTION = 0.3
"""At least this fraction of a source's blur is clipped. Other values above the level are amplified noise."""
RICHARDSON_LUCY_ITERATIONS, MOMENTUM = 60, 0.8
"""Equivalent to about 300 plain iterations, which a source of 20 times the saturation level needs."""
MIN_COVERAGE = 0.1
"""The minimum of Aᵀ1, which limits the steps of barely measured pixels beyond the border."""
PEDESTAL = 0.1
"""Relative to the range. It keeps the ratios of dark, noisy pixels near 1."""
RELATIVE_MODEL_ERROR = 0.3
"""The standard deviation of the blurred sources, relative to their value."""


class HighlightSeparation(SourceSeparation):
    """Separates s, the part of the bright sources above the saturation level.

    The estimate of s is inexact, so measurements are weighted down in proportion to As. Without this transform, sources
    of 8 to 20 times the saturation level make the censored fidelity ring by 3 dB (`tv`) to 12 dB (`cnn`).
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        is_censored, level = observation.censored_mask, observation.saturation_level
        if is_censored is None or not isinstance(level, float):  # a level per measurement follows a separation
            return None
        op, mask = observation.op, observation.get_mask()
        if not isinstance(get_base_operator(op), ConvolutionOperator):
            return None
        scale = (level - observation.y[mask].min()) / (1 - PEDESTAL)
        y = ((observation.y - level) / scale + 1).float() * mask
        x = _run_censored_richardson_lucy(op, y, is_censored, mask.float())
        is_source = op.adjoint(is_censored.float()) > MIN_CENSORED_FRACTION * op.adjoint(mask.float())
        sources = (x - 1).clamp(min=0) * is_source
        if 1 + apply_box_filter(op.crop(sources), 1).max() <= MAX_PRIOR_INTENSITY:
            return None
        blurred_sources = op.forward(sources)
        remainder = torch.where(is_censored, op.forward(x).clamp(min=1), y) - blurred_sources
        remainder = ((remainder.to(observation.y) - 1) * scale + level) * mask
        units = observation.units
        if not observation.has_stated_units:
            units = estimate_deblurred_units(op, remainder, units, observation.compute_rms_sigma())
        separated = replace(
            observation,
            y=remainder,
            units=units,
            saturation_level=None,
            model_error_std=RELATIVE_MODEL_ERROR * scale * blurred_sources.abs(),
        )
        return cls(separated, scale * sources)


def _run_censored_richardson_lucy(op: Operator, y: Tensor, is_censored: Tensor, mask: Tensor) -> Tensor:
    """Return the Richardson-Lucy estimate in which a censored pixel only pushes upwards (Whyte et al. 2014).

    Its multiplicative updates reach a bright source far sooner than the additive steps of a solver.
    """
    coverage = op.adjoint(mask).clamp(min=MIN_COVERAGE)
    x = previous = op.extend(fill_gaps(y, mask > 0))
    for _ in range(RICHARDSON_LUCY_ITERATIONS):
        extrapolated = x * (x / previous) ** MOMENTUM
        ratio = y / op.forward(extrapolated).clamp(min=PEDESTAL / 10)
        ratio = torch.where(is_censored, ratio.clamp(min=1), ratio)
        previous = x
        x = extrapolated * (1 + op.adjoint(ratio - mask) / coverage).clamp(0.5, 2)
    return x
