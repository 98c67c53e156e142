"""Winograd convolution F(4x4, 3x3) on the CPU, with a quarter of the multiplications (Lavin and Gray 2016).

Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A gives the 4x4 outputs Y of a 6x6 input window d and a 3x3 kernel g. The sum over input
channels is one matrix product for each of the 36 transform points. Images are `(H * W, channels)` arrays here.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel, sync_thread_count
from priors.kernels.simd import LANES, load, multiply_matrices, round_up_to_lanes, splat, store

Array = np.ndarray
Vectors = tuple[Any, ...]
OUTPUT_SIDE, WINDOW_SIDE = 4, 6
"""The sides of an output tile and of its input window."""
POINT_COUNT = WINDOW_SIDE**2
GROUP_SIZE = 16
"""Windows per pass over the weights: a multiple of `MATMUL_ROW_COUNT` that is small enough to stay in the cache."""
POINT_STRIDE = GROUP_SIZE + 1
"""Rows between consecutive transform points. An odd stride avoids cache-set conflicts."""
_KERNEL_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
"""The paper's G. `_apply_input_transform` is its Bᵀ, and `_apply_output_transform` its Aᵀ."""


@compile_inner_kernel
def _apply_input_transform(d: Vectors) -> Vectors:
    even, odd = d[4] - d[2] * 4, d[3] - d[1] * 4
    outer_even, outer_odd = d[4] - d[2], (d[3] - d[1]) * 2
    first = (d[0] - d[2]) * 4 + outer_even
    last = d[5] - d[3] - outer_odd * 2
    return first, even + odd, even - odd, outer_even + outer_odd, outer_even - outer_odd, last


@compile_inner_kernel
def _apply_output_transform(m: Vectors) -> Vectors:
    even, odd = m[1] + m[2], m[1] - m[2]
    outer_even, outer_odd = m[3] + m[4], m[3] - m[4]
    return m[0] + even + outer_even, odd + outer_odd * 2, even + outer_even * 4, odd + outer_odd * 8 + m[5]


@compile_inner_kernel
def _load_six_vectors(array: Array, row: int, step: int, column: int) -> Vectors:
    return (
        load(array, row, column),
        load(array, row + step, column),
        load(array, row + 2 * step, column),
        load(array, row + 3 * step, column),
        load(array, row + 4 * step, column),
        load(array, row + 5 * step, column),
    )


@compile_inner_kernel
def _get_first_channel(vector: int, channels: int) -> int:
    """Return a vector's first channel. The last vector overlaps the previous one if the channels do not fill it."""
    return min(vector * LANES, channels - LANES)


@compile_inner_kernel
def _transform_input_window(
    x: Array, height: int, width: int, top: int, left: int, slot: int, points: Array, intermediate: Array
) -> None:
    """Write Bᵀ d B to `points`, for the zero-padded window d with its corner at (`top`, `left`)."""
    is_inside = top >= 0 and left >= 0 and top + WINDOW_SIDE <= height and left + WINDOW_SIDE <= width
    for vector in range(-(-x.shape[1] // LANES)):
        channel = _get_first_channel(vector, x.shape[1])
        for i in range(WINDOW_SIDE):
            start = (top + i) * width + left
            if is_inside:
                pixels = _load_six_vectors(x, start, 1, channel)
            else:
                for j in range(WINDOW_SIDE):
                    is_pixel = 0 <= top + i < height and 0 <= left + j < width
                    store(intermediate, i * WINDOW_SIDE + j, 0, load(x, start + j, channel) if is_pixel else splat(0))
                pixels = _load_six_vectors(intermediate, i * WINDOW_SIDE, 1, 0)
            row_transform = _apply_input_transform(pixels)
            for j in range(WINDOW_SIDE):
                store(intermediate, i * WINDOW_SIDE + j, 0, row_transform[j])
        for j in range(WINDOW_SIDE):
            column_transform = _apply_input_transform(_load_six_vectors(intermediate, j, WINDOW_SIDE, 0))
            for i in range(WINDOW_SIDE):
                store(points, (i * WINDOW_SIDE + j) * POINT_STRIDE + slot, channel, column_transform[i])


@compile_inner_kernel
def _transform_output_window(
    products: Array,
    slot: int,
    addend: Array,
    out: Array,
    height: int,
    width: int,
    top: int,
    left: int,
    channel: int,
    intermediate: Array,
) -> None:
    """Write Aᵀ m A + `addend` to the output tile at (`top`, `left`), for one vector of channels of the products m."""
    for j in range(WINDOW_SIDE):
        column_transform = _apply_output_transform(
            _load_six_vectors(products, j * POINT_STRIDE + slot, WINDOW_SIDE * POINT_STRIDE, 0)
        )
        for i in range(OUTPUT_SIDE):
            store(intermediate, i * WINDOW_SIDE + j, 0, column_transform[i])
    for i in range(min(OUTPUT_SIDE, height - top)):
        row_transform = _apply_output_transform(_load_six_vectors(intermediate, i * WINDOW_SIDE, 1, 0))
        for j in range(OUTPUT_SIDE):
            pixel = (top + i) * width + left + j
            if left + j < width:
                store(out, pixel, channel, row_transform[j] + load(addend, min(pixel, len(addend) - 1), channel))


@compile_inner_kernel
def _convolve_band(
    x: Array,
    height: int,
    weights: Array,
    addend: Array,
    out: Array,
    first: int,
    stop: int,
    points: Array,
    products: Array,
) -> None:
    """Convolve the windows from `first` to `stop`, in row-major order."""
    width = len(x) // height
    windows_per_row = -(-width // OUTPUT_SIDE)
    intermediate = products[POINT_COUNT * POINT_STRIDE :]
    for start in range(first, stop, GROUP_SIZE):
        count = min(GROUP_SIZE, stop - start)
        for slot in range(count):
            row, column = divmod(start + slot, windows_per_row)
            _transform_input_window(
                x, height, width, OUTPUT_SIDE * row - 1, OUTPUT_SIDE * column - 1, slot, points, intermediate
            )
        for vector in range(len(weights)):
            for point in range(POINT_COUNT):
                multiply_matrices(
                    products[point * POINT_STRIDE :],
                    points[point * POINT_STRIDE :],
                    weights[vector, point],
                    count,
                    False,
                )
            channel = _get_first_channel(vector, out.shape[1])
            for slot in range(count):
                row, column = divmod(start + slot, windows_per_row)
                _transform_output_window(
                    products,
                    slot,
                    addend,
                    out,
                    height,
                    width,
                    OUTPUT_SIDE * row,
                    OUTPUT_SIDE * column,
                    channel,
                    intermediate,
                )


@compile_parallel_kernel
def _convolve_bands(
    x: Array, height: int, weights: Array, addend: Array, out: Array, bounds: Array, points: Array, products: Array
) -> None:
    for band in prange(len(points)):
        _convolve_band(x, height, weights, addend, out, bounds[band], bounds[band + 1], points[band], products[band])


class WinogradConvolution:
    """`F.conv2d(x, kernel, padding=1) + addend` for one float32 image. `addend` is a bias or a whole image."""

    def __init__(self, kernel: Tensor) -> None:
        self.output_channel_count = len(kernel)
        kernel = _pad_to_one_vector(_pad_to_one_vector(kernel.float(), 0), 1)
        first_channels = np.minimum(np.arange(0, len(kernel), LANES), len(kernel) - LANES)
        vectors = torch.stack([kernel[first : first + LANES] for first in first_channels])
        taps = vectors.permute(0, 3, 4, 2, 1).reshape(len(first_channels), 9, -1)
        kernel_transform = torch.from_numpy(np.kron(_KERNEL_TRANSFORM, _KERNEL_TRANSFORM)).float()
        self.weights = (kernel_transform @ taps).unflatten(2, (-1, LANES)).numpy()
        self.zero_addend = np.zeros((1, len(kernel)), np.float32)

    def __call__(self, x: Tensor, addend: Tensor | None = None) -> Tensor:
        height, width = x.shape[2:]
        pixels = _to_pixel_rows(x)
        addend_rows = self.zero_addend if addend is None else _to_pixel_rows(addend)
        window_count = -(-height // OUTPUT_SIDE) * -(-width // OUTPUT_SIDE)
        band_count = min(sync_thread_count(), window_count)
        bounds = np.arange(band_count + 1) * window_count // band_count
        # torch aligns its arrays to a cache line, which NumPy does not guarantee.
        out = x.new_empty(height * width, addend_rows.shape[1])
        points = x.new_zeros(
            band_count, POINT_COUNT * POINT_STRIDE, round_up_to_lanes(pixels.shape[1]) | LANES
        )  # an odd number of vectors
        products = x.new_empty(band_count, POINT_COUNT * POINT_STRIDE + POINT_COUNT, LANES)
        _convolve_bands(
            pixels, height, self.weights, addend_rows, out.numpy(), bounds, points.numpy(), products.numpy()
        )
        return out.view(1, height, width, -1).permute(0, 3, 1, 2)[:, : self.output_channel_count]


def _to_pixel_rows(x: Tensor) -> Array:
    return _pad_to_one_vector(x[0].permute(1, 2, 0), 2).contiguous().flatten(0, 1).numpy()


def _pad_to_one_vector(x: Tensor, axis: int) -> Tensor:
    """Return `x`, zero-padded along `axis` to at least `LANES` elements."""
    padding = LANES - x.shape[axis]
    return F.pad(x, (0, 0) * (x.ndim - 1 - axis) + (0, padding)) if padding > 0 else x
