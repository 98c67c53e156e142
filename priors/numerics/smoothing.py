"""Box filtering and gap interpolation of `(batch, channels, *spatial)` tensors with 1 to 3 spatial axes."""

from itertools import product
from types import EllipsisType

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from priors.numerics.devices import is_all_true_on_cpu

MAX_ISOLATED_GAP_FRACTION = 0.01
"""Up to this fraction of isolated pixels is interpolated. Inpainting them takes many times as long as denoising."""
COARSE_SCALE_WEIGHT = 0.1
"""The weight of the coarser scale in a filled pixel: about that of one pixel of a 3x3 neighborhood."""
_AVERAGE_POOLS = {1: F.avg_pool1d, 2: F.avg_pool2d, 3: F.avg_pool3d}
_INTERPOLATION_MODES = {1: "linear", 2: "bilinear", 3: "trilinear"}


def apply_box_filter(x: Tensor, radius: int) -> Tensor:
    """Return the mean over `2 radius + 1` pixels along each spatial axis, with replicated boundaries."""
    spatial_dims = x.ndim - 2
    x = F.pad(x, (radius, radius) * spatial_dims, "replicate")
    for axis in range(-1, -1 - spatial_dims, -1):
        first, second, *others = x.unfold(axis, 2 * radius + 1, 1).unbind(-1)
        x = first + second
        for shifted in others:
            x += shifted
    return x.div_((2 * radius + 1) ** spatial_dims)


def fill_gaps(x: Tensor, known: Tensor) -> Tensor:
    """Return `x` with each pixel outside the mask `known` interpolated, from coarser scales if the gap is wide."""
    filled = fill_isolated_gaps(x, known)
    return _fill_multiscale(x, known) if filled is None else filled


def fill_isolated_gaps(x: Tensor, known: Tensor) -> Tensor | None:
    """Return `x` with each pixel outside `known` replaced by the mean of its known neighbors (3x3 in an image).

    Return `None` if more than `MAX_ISOLATED_GAP_FRACTION` is missing, or a neighborhood is less than half known.
    """
    missing = (~known).expand_as(x)
    if not is_all_true_on_cpu(missing.count_nonzero() <= MAX_ISOLATED_GAP_FRACTION * x.numel()):
        return None
    indices = missing.nonzero(as_tuple=True)
    images, channels, *positions = (index[:, None] for index in indices)
    offsets = torch.tensor(list(product((-1, 0, 1), repeat=len(positions))))
    shifted = zip(positions, offsets.T, x.shape[2:], strict=True)
    neighbors = (images, channels, *((position + offset).clamp(0, size - 1) for position, offset, size in shifted))
    is_known = ~missing[neighbors]
    known_counts = is_known.sum(1)
    if (known_counts < len(offsets) / 2).any():
        return None
    return x.index_put(indices, (x[neighbors] * is_known).sum(1) / known_counts)


def _fill_multiscale(x: Tensor, known: Tensor) -> Tensor:
    """Interpolate by normalized convolution on a pyramid (pull-push)."""
    shape = x.shape[2:]
    if max(shape) == 1:
        return x
    weight = known.to(x).expand_as(x)
    padding = [amount for size in reversed(shape) for amount in (0, size % 2)]
    coarse_weight, coarse_sum = (_AVERAGE_POOLS[len(shape)](F.pad(part, padding), 2) for part in (weight, x * weight))
    coarse = _fill_multiscale(coarse_sum / coarse_weight.clamp(min=1e-9), coarse_weight > 0)
    upsampled = F.interpolate(coarse, scale_factor=2, mode=_INTERPOLATION_MODES[len(shape)])
    local_sum = apply_box_filter(x * weight, 1) + COARSE_SCALE_WEIGHT * upsampled[*map(slice, x.shape)]
    return torch.where(known, x, local_sum / (apply_box_filter(weight, 1) + COARSE_SCALE_WEIGHT))


def fill_by_phase(x: Tensor, known: Tensor, period: int) -> Tensor:
    """Return `fill_gaps` of each phase of a mosaic, in which pixels `period` apart have the same color."""
    filled = x.clone()
    for phase in get_mosaic_phases(x, period):
        filled[phase] = fill_gaps(x[phase], known.expand_as(x)[phase])
    return filled


def get_mosaic_phases(x: Tensor | np.ndarray, period: int) -> list[tuple[EllipsisType, slice, slice]]:
    """Return the index of each phase of a `period` x `period` mosaic in the last two axes of `x`."""
    rows, columns = (range(min(period, size)) for size in x.shape[-2:])
    return [(..., slice(row, None, period), slice(column, None, period)) for row in rows for column in columns]
