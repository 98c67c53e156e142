"""Fast image estimates from any operator's measurements, for initializing solvers and for display."""

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.tensors import to_array
from pnp.operators.abilities import ImageDomainOperator, SupportsInitialEstimate
from pnp.operators.base import Operator
from pnp.operators.real_view import RealViewOperator, to_real_operator
from priors.numerics.smoothing import apply_box_filter
from solvers.linear import CG_INEXACT_ITERATIONS
from solvers.operator import SamplingOperator, fit_constant_image, make_data_step

BLUR_RADII = (4, 4, 4, 4, 2, 2, 2, 2, 1, 1, 1, 1)
"""One per iteration, coarse to fine: wide blurs propagate the data into large gaps, and narrow ones preserve detail."""
MOMENTUM = 0.7
"""The extrapolation weight, which compensates for the small number of iterations."""
INITIAL_ESTIMATE_RHO = 0.05
"""The penalty relative to gain². It fits the data closely without inverting small singular values."""


def compute_initial_estimate(op: Operator, y: Tensor) -> Tensor:
    """Return a fast, smooth estimate on `op.domain`. It initializes solvers and determines the intensity scale."""
    if isinstance(op, RealViewOperator) and isinstance(op.op, SupportsInitialEstimate):
        return op.from_wrapped_image(op.op.guess(op.decode_measurements(y)))
    return op.guess(y) if isinstance(op, SupportsInitialEstimate) else estimate_by_smoothing(op, y)


def estimate_by_smoothing(op: Operator, y: Tensor) -> Tensor:
    """Return the result of accelerated plug-and-play half-quadratic splitting with a box blur as the denoiser."""
    if isinstance(view := to_real_operator(op, y.shape[1]), RealViewOperator) and view is not op:
        return view.to_wrapped_image(estimate_by_smoothing(view, view.encode_measurements(y)))
    previous = x = fit_constant_image(op, y)[0]
    data_step = make_data_step(op, y, CG_INEXACT_ITERATIONS)
    for radius in BLUR_RADII:
        fitted = data_step(torch.lerp(x, previous, -MOMENTUM), INITIAL_ESTIMATE_RHO * op.gain**2)
        previous = x
        x = apply_box_filter(fitted, radius)
    return x


def render_measurements(op: Operator, y: Tensor) -> np.ndarray:
    """Return `y` as an array of the image's shape: interpolated if it is an image without gaps, else back-projected."""
    is_full_image = isinstance(op, ImageDomainOperator) and not isinstance(op, SamplingOperator)
    x = compute_initial_estimate(op, y) if is_full_image else op.adjoint(y) / op.gain**2
    return to_array(op.decode_image(op.crop(x)))
