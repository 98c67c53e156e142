"""A numerical variance-stabilizing transform for any noise level function."""

import torch
from torch import Tensor

from pnp.noise.base import Noise

KNOT_COUNT = 256
MIN_RELATIVE_STD = 0.1
"""Lower bound on a standard deviation, relative to the mean one. The transform's slope is unbounded without it."""


def interpolate_linear(x: Tensor, knots: Tensor, values: Tensor) -> Tensor:
    """Return the piecewise linear function through increasing `knots` and `values` at `x`, extrapolating linearly."""
    segment_index = torch.bucketize(x.contiguous(), knots[1:-1], out_int32=True)
    slopes = values.diff() / knots.diff()
    intercepts = values[:-1] - slopes * knots[:-1]
    return torch.addcmul(_gather_entries(intercepts, segment_index), _gather_entries(slopes, segment_index), x)


def _gather_entries(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten()).view_as(index)


def make_knots(y: Tensor) -> Tensor:
    """Return `KNOT_COUNT` evenly spaced values from min(y) to max(y)."""
    return torch.linspace(float(y.min()), float(y.max()), KNOT_COUNT, dtype=y.dtype, device=y.device)


class TabulatedStabilizer:
    """The first-order (delta method) stabilizer f(y) = ∫ dv / s(v), integrated numerically up to y.

    Args:
        knots: increasing measurement values v.
        relative_std: s(v) at each knot, the ratio of the standard deviation there to that of `noise`.
        noise: the signal-independent noise of f(y).
    """

    def __init__(self, knots: Tensor, relative_std: Tensor, noise: Noise) -> None:
        relative_std = relative_std.clamp(min=MIN_RELATIVE_STD * relative_std.mean())
        increments = knots.diff() * 2 / (relative_std[1:] + relative_std[:-1])
        self.knots = knots
        self.values = torch.cat([increments.new_zeros(1), increments.cumsum(0)])
        self.noise = noise

    def forward(self, y: Tensor) -> Tensor:
        return interpolate_linear(y, self.knots, self.values)

    def inverse(self, mean: Tensor) -> Tensor:
        return interpolate_linear(mean, self.values, self.knots)
