"""Estimate white noise from the slices of a volume or a complex image whose samples are measured directly."""

import numpy as np
import torch
from torch import Tensor

from pnp.estimation.noise_sample import build_noise_sample, sample_tiles
from pnp.estimation.white_noise import compute_rms, estimate_channel_sigmas
from pnp.operators import Operator
from priors.numerics.smoothing import fill_gaps
from solvers.operator import get_channel_count

ROUNDING_TOLERANCE = 1e-4
"""The relative error that float32 arithmetic may leave in AᵀA x."""


def estimate_sampled_sigma(op: Operator, y: Tensor) -> float | None:
    """Return the noise sigma of `y` if AᵀA = c M for a scalar c and a diagonal 0/1 mask M, and otherwise None.

    This holds for the identity, a mask, a selection of samples and a unitary transform. Aᵀy / √c is then the masked
    image times √c plus white noise of the same sigma. The 2-D estimators run on its slices along the two longest axes,
    concatenated into one image. The result is also None for a 1-D signal.
    """
    if len(op.domain) < 2 or (sampling := _find_sampling_mask(op, y)) is None:
        return None
    mask, eigenvalue = sampling
    image, is_known = (_sample_slices(values) for values in (op.adjoint(y) / eigenvalue**0.5, mask))
    if not is_known.any():
        return None
    interpolated = fill_gaps(torch.from_numpy(image)[None], torch.from_numpy(is_known)[None])[0].numpy()
    sample = build_noise_sample(image, interpolated, is_known, period=1)
    return sample.scale * compute_rms(estimate_channel_sigmas(sample, has_fine_texture=True))


def _find_sampling_mask(op: Operator, y: Tensor) -> tuple[Tensor, float] | None:
    """Return M and c if AᵀA x = c M x for a white image x, and otherwise None."""
    shape = (1, get_channel_count(op, y), *op.domain)
    diagonal = op.adjoint(op.forward(torch.ones(shape)))
    eigenvalue = float(diagonal.max())
    mask = diagonal > eigenvalue / 2
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    expected = eigenvalue * mask * x
    is_sampling = (op.adjoint(op.forward(x)) - expected).norm() < ROUNDING_TOLERANCE * expected.norm()
    return (mask, eigenvalue) if is_sampling else None


def concatenate_slices(values: Tensor) -> Tensor:
    """Return the slices of `values` along its two longest spatial axes as one `(batch, channel, H, W)` image."""
    spatial_axes = sorted(range(2, values.ndim), key=lambda axis: values.shape[axis])
    return values.permute(0, 1, *spatial_axes).flatten(2, -2)


def _sample_slices(values: Tensor) -> np.ndarray:
    """Return a `(1, H, W)` sample of tiles from the slices of all channels of `values`."""
    return sample_tiles(concatenate_slices(values).flatten(1, 2).numpy(force=True))
