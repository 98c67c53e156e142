"""The matrix-free parallel-beam projector of pnp/operators/radon.py and its adjoint, on the CPU.

A view is four numbers: the detector position of the first pixel, its increments per row and per column, and the height
of a pixel's triangular footprint.
"""

import numpy as np
from numba import prange

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel, sync_thread_count

Array = np.ndarray
ONE, ZERO = np.float32(1), np.float32(0)


@compile_inner_kernel
def _compute_footprint(view: Array, row: int, column: int) -> tuple[np.uint32, np.float32, np.float32]:
    """Return the index of a pixel's first detector, and its weights on that detector and the next."""
    position = view[0] + view[1] * np.float32(row) + view[2] * np.float32(column)
    detector = np.int32(position)
    fraction = position - np.float32(detector)
    height = view[3]
    return (
        np.uint32(detector),
        height * max(ONE - height * fraction, ZERO),
        height * max(ONE - height * (ONE - fraction), ZERO),
    )


@compile_inner_kernel
def _compute_row_footprints(view: Array, row: int, detectors: Array, weights: Array) -> None:
    """Fill `detectors` and `weights` for one image row, in a separate loop that the compiler can vectorize."""
    for column in range(len(detectors)):
        detectors[column], weights[0, column], weights[1, column] = _compute_footprint(view, row, column)


@compile_parallel_kernel
def _project_views(planes: Array, views: Array, out: Array) -> None:
    plane_count, height, width = planes.shape
    for view_index in prange(len(views)):
        detectors = np.empty(width, np.uint32)
        weights = np.empty((2, width), np.float32)
        # Four accumulators per weight break the dependency chain between adjacent pixels on one detector.
        sums = np.zeros((plane_count, out.shape[2], 4, 2), np.float32)
        for row in range(height):
            _compute_row_footprints(views[view_index], row, detectors, weights)
            for n in range(plane_count):
                for column in range(width):
                    value = planes[n, row, column]
                    sums[n, detectors[column], column & 3, 0] += value * weights[0, column]
                    sums[n, detectors[column], column & 3, 1] += value * weights[1, column]
        for n in range(plane_count):
            for detector in range(out.shape[2] - 1):
                for lane in range(4):
                    out[n, view_index, detector] += sums[n, detector, lane, 0]
                    out[n, view_index, detector + 1] += sums[n, detector, lane, 1]


@compile_inner_kernel
def _gather_values(values: Array, indices: Array, out: Array) -> None:
    for n in range(len(out)):
        out[n] = values[indices[n]]


@compile_inner_kernel
def _add_weighted(pairs: Array, weights: Array, out: Array) -> None:
    for n in range(len(out)):
        out[n] += pairs[2 * n] * weights[0, n] + pairs[2 * n + 1] * weights[1, n]


@compile_parallel_kernel
def _back_project_rows(detector_pairs: Array, views: Array, out: Array) -> None:
    plane_count, height, width = out.shape
    for row in prange(height):
        detectors = np.empty(width, np.uint32)
        weights = np.empty((2, width), np.float32)
        gathered = np.empty(2 * width, np.float32)
        for view_index in range(len(views)):
            _compute_row_footprints(views[view_index], row, detectors, weights)
            for n in range(plane_count):
                _gather_values(detector_pairs[n, view_index], detectors, gathered.view(np.uint64))
                _add_weighted(gathered, weights, out[n, row])


def forward_project(planes: Array, views: Array, out: Array) -> None:
    """Add the `(planes, views, detectors)` projections to `out`."""
    sync_thread_count()
    _project_views(planes, views, out)


def back_project(sinograms: Array, views: Array, out: Array) -> None:
    """Add the adjoint of `project` to `out`."""
    sync_thread_count()
    # Each detector is packed with the next into one 64-bit word, so that a pixel fetches both in one load.
    detector_pairs = np.stack([sinograms[..., :-1], sinograms[..., 1:]], -1).view(np.uint64)[..., 0]
    _back_project_rows(detector_pairs, views, out)
