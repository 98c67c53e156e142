"""Estimate the affine map between the user's units and those of the priors, in which an image lies near [0, 1]."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from pnp.estimation.noise_sample import subsample_values
from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.base import Operator
from pnp.operators.initial_estimate import compute_initial_estimate
from pnp.operators.restriction import get_base_operator
from pnp.solving.tiling import is_tiled, split_into_tiles
from priors.numerics.smoothing import apply_box_filter
from solvers.operator import get_measurement_mask

RANGE_MARGIN = 0.1
"""The smoothed image is mapped to [0.1, 0.9], as in photographs, which leaves room for its fine detail."""
SMOOTHING_RADIUS = 2
"""The image is averaged over this radius first, so that noise does not determine its range."""
PHOTOGRAPH_CONTRAST = 0.2
"""The standard deviation of a photograph, relative to its range."""
MIN_WIENER_RHO = 1e-4
"""It inverts the frequencies that a kernel passes at 1% or more, as one of a hundred scattered points does."""


@dataclass(frozen=True)
class Units:
    """The user's image is `black + span × x`, for the normalized image x."""

    black: float = 0.0
    span: float = 1.0
    bulk: tuple[float, float] | None = field(default=None, compare=False)
    """`compute_bulk_range` of the smoothed image, if the units were estimated from it."""

    @property
    def white(self) -> float:
        """The largest magnitude of the smoothed image, if the units were estimated from it."""
        return max(abs(self.black + fraction * self.span) for fraction in (RANGE_MARGIN, 1 - RANGE_MARGIN))

    def normalize_measurements(self, op: Operator, y: Tensor) -> Tensor:
        """Return the measurements of the normalized image, in float32."""
        shifted = y - self.black * compute_dc_response(op, y) if self.black else y
        return (shifted / self.span).float()

    def predict_measurements(self, op: Operator, image: Tensor) -> Tensor:
        """Return the noiseless measurements of the user's `image`. The operator only receives normalized float32."""
        y = op.forward(((image - self.black) / self.span).float()).to(image)
        return self.span * y + self.black * compute_dc_response(op, y)


def compute_dc_response(op: Operator, y: Tensor) -> Tensor:
    """Return A1, the measurements of an image of ones, in a shape that broadcasts against `y`."""
    if isinstance(get_base_operator(op), ImageDomainOperator):
        return get_measurement_mask(op).cast_like(y).to(y)
    ones = torch.ones(1, op.channels or 1, *op.domain, dtype=op.required_dtype or y.dtype, device=y.device)
    return op.forward(ones).to(y)


def estimate_mean_intensity(op: Operator, y: Tensor) -> float:
    """Return the constant intensity that fits `y` best, or 0 if no measurement responds to the mean."""
    response = compute_dc_response(op, y).expand_as(y)
    energy = float(response.square().sum())
    return float((response * y).sum()) / energy if energy > 1e-6 * op.gain**2 else 0.0


def estimate_units(op: Operator, y: Tensor, rho: float | None = None) -> Units:
    """Return the units from the range of the smoothed initial estimate. They follow any gain and offset of the image.

    With `rho`, the estimate first takes a data step of that weight. A complex image is only scaled, into the unit disk.
    """
    if op.has_complex_input:
        amplitude = float(y.abs().max()) or 1.0
        estimate = op.decode_image(_compute_smoothed_estimate(op, (y / amplitude).float(), rho))
        return Units(0.0, amplitude * (float(estimate.abs().max()) or 1.0) / (1 - RANGE_MARGIN))
    mean = estimate_mean_intensity(op, y)
    centered = y - mean * compute_dc_response(op, y)
    amplitude = float(centered.abs().max())
    if amplitude <= 10 * torch.finfo(y.dtype).eps * float(y.abs().max()):  # the image is constant, to rounding
        return Units(0.0, abs(mean) or 1.0)
    normalized = (centered / amplitude).float()
    problems = (tile[1:] for tile in split_into_tiles(op, normalized)) if is_tiled(op) else [(op, normalized)]
    estimates = (_compute_smoothed_estimate(*problem, rho) for problem in problems)
    summaries = [(float(x.min()), float(x.max()), subsample_values(x.numpy(force=True)).copy()) for x in estimates]
    minima, maxima, samples = zip(*summaries, strict=True)
    low, high = amplitude * min(minima), amplitude * max(maxima)
    span = (high - low) / (1 - 2 * RANGE_MARGIN) or amplitude / op.gain
    bulk = compute_bulk_range(mean + amplitude * np.concatenate(samples, dtype=float))
    return Units(mean + low - RANGE_MARGIN * span, span, bulk)


def compute_bulk_range(values: np.ndarray) -> tuple[float, float]:
    """Return the 10th and the 90th percentile of `values`."""
    low, high = np.quantile(values, [RANGE_MARGIN, 1 - RANGE_MARGIN]).tolist()
    return low, high


def estimate_deblurred_units(op: Operator, y: Tensor, blurred_units: Units, sigma: float) -> Units:
    """Return the units of the Wiener-filtered image, since a wide kernel reduces the contrast of `y` severely."""
    return estimate_units(op, y, max((sigma / (PHOTOGRAPH_CONTRAST * blurred_units.span)) ** 2, MIN_WIENER_RHO))


def _compute_smoothed_estimate(op: Operator, y: Tensor, rho: float | None) -> Tensor:
    x = compute_initial_estimate(op, y)
    return apply_box_filter(x if rho is None else op.crop(op.data_step(y, x, rho)), SMOOTHING_RADIUS)
