"""Detect no-data markers, and distinguish them from extreme measurements that the forward operator explains."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from pnp.estimation.noise_sample import subsample_values
from pnp.estimation.units import compute_dc_response
from pnp.operators.base import Operator
from pnp.operators.initial_estimate import INITIAL_ESTIMATE_RHO

MIN_NODATA_GAP_RATIO = 20
"""A value is a no-data marker if its distance from all other values exceeds this multiple of their range."""
MAX_MARKERS_PER_END = 2
"""The number of distinct markers at each end of the range."""
MAX_DISCRETE_VALUE_COUNT = 24
"""Data with no more distinct values are a graphic or sparse counts, whose range says nothing about an extreme."""


def detect_nodata_values(values: np.ndarray) -> np.ndarray:
    """Return the mask of the `values` that are no-data markers, such as -9999."""
    is_marker = np.zeros(values.shape, bool)
    inner_values = np.unique(subsample_values(values))[MAX_MARKERS_PER_END:-MAX_MARKERS_PER_END]
    if inner_values.size and np.ptp(values) <= MIN_NODATA_GAP_RATIO * np.ptp(inner_values):  # no gap can be that large
        return is_marker
    for sign in (-1, 1) * MAX_MARKERS_PER_END:
        remaining = values[~is_marker] if is_marker.any() else values
        extreme = remaining.max() if sign > 0 else remaining.min()
        others = remaining[remaining != extreme]
        if not others.size:
            break
        minimum, maximum = others.min(), others.max()
        gap = max(extreme - maximum, minimum - extreme)
        is_distant = gap > MIN_NODATA_GAP_RATIO * (maximum - minimum) > 0
        if is_distant and len(np.unique(subsample_values(others))) > MAX_DISCRETE_VALUE_COUNT:
            is_marker |= values == extreme
    return is_marker


def find_point_sources(values: np.ndarray, is_known: np.ndarray, is_extreme: np.ndarray) -> np.ndarray:
    """Return the mask of the extreme pixels that may be light, such as a star, and so are no markers.

    A marker is a constant that is independent of its neighbors. A high value is therefore light if it occurs once
    and float32 resolves the other values beside it, or if it has a halo: its adjacent pixels exceed the pixels around
    them by more than the range of those.

    Args:
        values: the pixels of one image or volume, `(channels, ...)`.
        is_known: which of them are finite and measured.
        is_extreme: which of them lie far outside the range of the others.
    """
    is_source = np.zeros_like(is_extreme)
    if not is_extreme.any():
        return is_source
    is_regular = is_known & ~is_extreme
    low, high = values[is_regular].min(), values[is_regular].max()
    neighborhood = np.ones((1, *[3] * (values.ndim - 1)), bool)
    for value in np.unique(values[is_extreme & (values > high)]):
        is_value = values == value
        is_near = ndimage.binary_dilation(is_value, neighborhood)
        adjacent = values[is_near & is_regular]
        surround = values[ndimage.binary_dilation(is_near, neighborhood) & ~is_near & is_regular]
        has_halo = adjacent.size and surround.size and adjacent.max() - surround.max() > np.ptp(surround)
        if has_halo or (is_value.sum() == 1 and value * np.finfo(np.float32).eps < high - low):
            is_source |= is_value
    return is_source


def find_unexplained_values(
    op: Operator, values: np.ndarray, is_known: np.ndarray, is_extreme: np.ndarray
) -> np.ndarray:
    """Return the mask of the extreme indirect measurements that no plausible image produces.

    An indirect measurement can legitimately dwarf all others, as the DC coefficient does. Each extreme value is
    therefore mapped to the image domain by regularized least squares. It is valid if the contrast that it adds there
    does not exceed the brightness of the image, which holds for every component of a non-negative image. No such
    bound holds for a complex image, whose phase can move the peak to any frequency, so there a marker must also occur
    more than once.

    Args:
        op: the forward operator.
        values: the measurements of one image, `(channels, ...)`.
        is_known: which of them are finite and measured.
        is_extreme: which of them lie far outside the range of the others.
    """
    is_unexplained = np.zeros_like(is_extreme)
    if not is_extreme.any():
        return is_unexplained
    is_regular = is_known & ~is_extreme
    dc_response = compute_dc_response(op, torch.from_numpy(values)[None]).expand(1, *values.shape)[0].numpy()
    # The damping gives a mean of 0 where only the extreme measurements respond to it.
    mean = dc_response[is_regular] @ values[is_regular] / (np.square(dc_response[is_regular]).sum() + op.gain**2)
    residual = values.astype(np.float64) - mean * dc_response

    def solve_least_squares(mask: np.ndarray) -> Tensor:
        y = np.where(mask, residual, 0)
        scale = np.abs(y).max() or 1.0  # a marker such as -3.4e38 would overflow float32
        normalized = torch.from_numpy(y / scale).float()[None]
        zero = torch.zeros(1, op.channels or len(values), *op.domain)
        return scale * op.data_step(normalized, zero, INITIAL_ESTIMATE_RHO * op.gain**2).double()

    masks = [is_extreme & (values == value) for value in np.unique(values[is_extreme])]
    components = [solve_least_squares(mask) for mask in masks]
    spatial_axes = tuple(range(-len(op.domain), 0))
    offsets = [component.mean(spatial_axes, keepdim=True) for component in components]
    brightness = (solve_least_squares(is_regular) + mean + sum(offsets)).abs().max()
    for mask, component, offset in zip(masks, components, offsets, strict=True):
        if (component - offset).abs().max() > brightness and (mask.sum() > 1 or not op.has_complex_input):
            is_unexplained |= mask
    return is_unexplained
