"""Conversion of recorded single-pixel patterns and measurements, in any stored layout, to an operator and its y."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy  # its submodules load on first use

from pnp.arrays.validation import validate_image_shape
from pnp.io.arrays import ARRAY_SUFFIXES, ReadOptions, read_array
from pnp.io.files import require_existing_path
from pnp.io.images import list_images, open_stack, read_image, to_grayscale
from pnp.operators import Matrix
from pnp.operators.dense import MAX_FLOAT64_ENTRIES, validate_matrix_size
from priors.errors import InputError, make_unknown_name_error

PAIR_LAYOUTS = ("interleaved", "halves", "columns")
"""Layouts of differential pairs. Two columns are read row by row, which interleaves them."""
MEDIAN_STANDARD_ERROR = 1.86
"""The standard error of the median of n Gaussian samples, in units of MAD / √n."""
MIN_Z_SCORE, MIN_DARK_LEVEL_ROW_COUNT = 4, 64
"""The significance threshold of a dark level, and the row count from which most patterns are high-sequency."""
MAX_DROPPED_FRACTION = 0.05
"""Rarer zeros are dropped measurements: only a point source gives true zeros, and then in half of the patterns."""


def infer_flatten_order(path: str | Path) -> str:
    """Return the flatten order of the program that wrote `path`: "F" for MATLAB, and "C" for any other."""
    return "F" if Path(path).suffix.lower() == ".mat" else "C"


def read_patterns(path: str | Path, variable: str | None) -> Any:
    """Return the array of a file, or a directory or stack of images as `(m, H, W)`. A large sparse matrix stays so."""
    path = require_existing_path(path)
    options = ReadOptions(variable, variable_setting="task.variable")
    if path.suffix.lower() in ARRAY_SUFFIXES and not path.is_dir():
        array = read_array(path, options, sparse=True)
        return (
            array.toarray() if scipy.sparse.issparse(array) and np.prod(array.shape) <= MAX_FLOAT64_ENTRIES else array
        )
    options.reject_unused(path)
    if not path.is_dir():
        with open_stack(path, options) as frames:
            axes = frames.stack_format.axes
            validate_matrix_size(axes.page_count, axes.get_size("Y") * axes.get_size("X"))
            samples = frames.stack_format.sample_groups[0]
            return np.stack(
                [frames.read_page(page, str(path), False)[..., samples].mean(2) for page in range(axes.page_count)]
            )
    files, _ = list_images(path)
    first = to_grayscale(read_image(files[0]))
    validate_matrix_size(len(files), first.size)
    stack = np.empty((len(files), *first.shape), np.float32)
    for index, file in enumerate(files):
        pattern = to_grayscale(read_image(file))
        if pattern.shape != first.shape:
            raise InputError(f"{file} is {pattern.shape}, but {files[0].name} is {first.shape}; all need the same size")
        stack[index] = pattern
    return stack


def build_pattern_operator(
    patterns: Any,
    shape: tuple[int, ...] | None,
    count: int | None,
    order: str,
    block: tuple[int, ...] | None,
    pairs: str | None = None,
) -> Matrix:
    """Return the operator of `(m, N)`, `(N, m)`, `(m, H, W)` or `(H, W, m)` patterns.

    Args:
        patterns: an array or a sparse matrix.
        shape: the image's shape, which may be None if `patterns` are images.
        count: the number of measurements after `subtract_pairs`, if it is known.
        order: the flatten order of two-dimensional `patterns`.
        block: the shape of a block, if the patterns measure each block of the image.
        pairs: the layout of differential pairs, if the measurements are their differences.
    """
    pattern_shape = block or shape
    counts = (count, 2 * count) if count and pairs else (count,)
    if patterns.ndim == 3:
        stacks = [patterns, np.moveaxis(patterns, 2, 0)][:: -1 if order == "F" else 1]
        stacks = [stack for stack in stacks if pattern_shape in (None, stack.shape[1:])]
        if not stacks:
            raise InputError(f"the patterns {patterns.shape} are not images of shape {pattern_shape}; check task.shape")
        stacks.sort(key=lambda stack: (len(stack) not in counts, stack.shape[1] != stack.shape[2]))
        rows = stacks[0].reshape(len(stacks[0]), -1)
        shape = shape or validate_image_shape(stacks[0].shape[1:])
        order = "C"
    elif patterns.ndim == 2:
        if pattern_shape is None:
            raise InputError(f"the patterns {patterns.shape} are flat; give the image's size, as in task.shape=[64,64]")
        pixel_count = pattern_shape[0] * pattern_shape[1]
        rows = patterns.T if patterns.shape[1] != pixel_count == patterns.shape[0] else patterns
    else:
        raise InputError(f"patterns are (m, N), (m, H, W) or (H, W, m), not {patterns.shape}")
    if shape is None:
        raise InputError("patterns for blocks need the whole image's size, as in task.shape=[264,264]")
    if pairs or not scipy.sparse.issparse(rows):
        validate_matrix_size(*rows.shape)
        rows = rows.toarray() if scipy.sparse.issparse(rows) else rows
    if pairs and len(rows) == counts[-1]:
        rows = subtract_pairs(rows.astype(np.float32), pairs)
    elif pairs and rows.min() >= 0:  # each pattern was followed by its complement
        rows = 2 * rows.astype(np.float32) - rows.max()
    if count and rows.shape[0] != count:
        hint = "; for +/- pairs add task.pairs=interleaved or halves" if count == 2 * rows.shape[0] else ""
        raise InputError(f"there are {counts[-1]} readings but {rows.shape[0]} patterns{hint or '; give one for each'}")
    op = Matrix(rows, shape, order, block)
    if patterns.ndim == 2:
        op.preprocessing_note = describe_flatten_order(order)
        op.assumed_flattening = order
    return op


def describe_flatten_order(order: str) -> str:
    """Return a note on the assumed `order`, which no file states. The other one transposes or scrambles the image."""
    if order == "F":
        return "flat patterns read column-major, as MATLAB flattens (task.flatten=C for row-major)"
    return "flat patterns read row-major, as NumPy flattens (task.flatten=F for column-major)"


def subtract_pairs(values: np.ndarray, pairs: str) -> np.ndarray:
    """Return each positive row minus its negative row, which follows it or, for `halves`, is in the second half."""
    if pairs not in PAIR_LAYOUTS:
        raise make_unknown_name_error("task.pairs", pairs, PAIR_LAYOUTS)
    if len(values) % 2:
        raise InputError(f"task.pairs={pairs} needs an even number of measurements, but there are {len(values)}")
    positive, negative = (values[::2], values[1::2]) if pairs != "halves" else np.split(values, 2)
    return positive - negative


def to_signed_hadamard(measurements: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the measurements of the ±1 Hadamard `rows`, converting any that were taken with 0/1 patterns."""
    if len(rows) < 4:
        return measurements
    is_dropped = (measurements == 0) & (np.mean(measurements == 0) < MAX_DROPPED_FRACTION)
    valid = np.where(is_dropped, np.nan, measurements)
    # High-sequency rows measure half the light plus the dark level. Row 0 measures all of it, which separates the two.
    half_total = np.nanmedian(valid[rows > 0], 0)
    median_deviation = np.nanmedian(np.abs(valid[rows > 0] - half_total), 0)
    total = valid[rows == 0]
    # With ±1 patterns the median is near zero. With 0/1 patterns and no dark level it is half the total.
    is_positive = np.nanmin(measurements) >= 0 and np.mean(half_total) > 0.3 * np.nansum(total) / half_total.size
    is_shifted = (
        len(rows) >= MIN_DARK_LEVEL_ROW_COUNT
        and np.mean(np.abs(half_total)) > MIN_Z_SCORE * np.mean(median_deviation) > 0
    )
    if not (is_positive or is_shifted):
        return measurements
    if not np.isfinite(total).any():
        raise InputError("all measurements have one sign, as from 0/1 patterns; add row 0, which is all ones")
    dark_level = 2 * half_total - total
    standard_error = MEDIAN_STANDARD_ERROR * median_deviation / len(rows) ** 0.5
    is_significant = (np.abs(dark_level) > MIN_Z_SCORE * 2 * standard_error) & (len(rows) >= MIN_DARK_LEVEL_ROW_COUNT)
    return 2 * valid - total - dark_level * is_significant


def normalize_measurement_layout(array: np.ndarray, blockwise: bool, pairs: str | None) -> np.ndarray:
    """Return floats with one row per pattern: `(m,)`, `(m, 3)` for color or `(m, blocks)`. Other shapes are kept."""
    measurements = np.array(array, np.float64)
    if blockwise:
        return np.atleast_2d(measurements).swapaxes(0, 1)
    measurements = np.atleast_1d(measurements.squeeze())
    if measurements.ndim == 2 and measurements.shape[0] in (2, 3) and measurements.shape[1] > 3:
        measurements = measurements.T
    if pairs == "columns":
        if measurements.shape[1:] != (2,):
            raise InputError(f"task.pairs=columns takes two columns, not {array.shape}; choose with variable=[A,B]")
        return measurements.ravel()
    if measurements.shape[1:] == (3,) and len(measurements) > 3 and (np.diff(measurements[:, 0]) > 0).all():
        raise InputError("the first of the three columns increases like a counter; save only the measurements")
    return measurements
