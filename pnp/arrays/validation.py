"""Validation of users' arrays, shapes, numbers and devices."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from priors.errors import InputError

MAX_PIXELS = 50_000_000
"""A color image of this size, with its working copies, still fits in a laptop's memory."""
RATE_TOLERANCE = 0.005
"""The rounding error of a sampling rate that is stated as an integer percentage."""


def fill_masked_values(values: Any) -> Any:
    """Return a masked array, or a list of them, as floats with NaN where masked. Other values are unchanged."""
    is_masked_list = isinstance(values, list | tuple) and any(map(np.ma.is_masked, values))
    array = np.ma.stack(values) if is_masked_list else values
    if not (np.ma.isMaskedArray(array) and array.dtype.kind in "buifc" and np.ma.is_masked(array)):
        return values
    return np.ma.filled(array.astype(np.result_type(array.dtype, np.float32)), np.nan)


def validate_finite_array(values: Any, name: str, allow_complex: bool = False, allow_nan: bool = False) -> np.ndarray:
    """Return `values` as a nonempty array of finite numbers, or raise InputError.

    Args:
        values: an array, a tensor or nested lists. The masked entries of a `numpy.ma` array count as NaN.
        name: what error messages call `values`.
        allow_complex: whether complex numbers are accepted.
        allow_nan: whether NaN is accepted as the marker of a missing measurement.
    """
    values = fill_masked_values(values)
    array = values.numpy(force=True) if isinstance(values, Tensor) else np.asarray(values)
    if array.dtype.kind not in "buif" + "c" * allow_complex:
        raise InputError(f"{name} must hold real {'or complex ' * allow_complex}numbers, not {array.dtype}")
    if array.size == 0:
        raise InputError(f"{name} is empty")
    if array.dtype.kind not in "fc" or np.isfinite(array).all():
        return array
    if not allow_nan:
        raise InputError(f"{name} holds NaN or infinite values, or masked ones; replace them with finite numbers")
    if np.isinf(array).any():
        raise InputError(f"{name} holds infinite values; replace them with NaN, which marks a missing measurement")
    if np.isnan(array).all():
        raise InputError(f"{name} holds nothing but NaN or masked values")
    return array


def validate_image_shape(shape: Any) -> tuple[int, int]:
    """Return `(H, W)` of a shape `(H, W)` or `(H, W, 3)` within `MAX_PIXELS`, or raise InputError."""
    sizes = tuple(shape) if np.ndim(shape) == 1 else ()
    are_positive = all(isinstance(size, int | np.integer) and size > 0 for size in sizes)
    if len(sizes) < 2 or sizes[2:] not in ((), (3,)) or not are_positive:
        is_volume = are_positive and len(sizes) == 3
        hint = f"; for a volume, give the operator pnp.Space({tuple(map(int, sizes))})" if is_volume else ""
        raise InputError(f"an image's shape is (height, width) or (height, width, 3), not {shape}{hint}")
    height, width = int(sizes[0]), int(sizes[1])
    if height * width > MAX_PIXELS:
        raise InputError(f"{height}x{width} is past the limit of {MAX_PIXELS // 10**6} megapixels; crop it first")
    return height, width


def get_full_scale(dtype: np.dtype) -> int:
    """Return the maximum of an 8- or 16-bit integer `dtype`, and 1 for any other."""
    return int(np.iinfo(dtype).max) if dtype.kind in "ui" and dtype.itemsize <= 2 else 1


def to_unit_range(image: Any, name: str = "the image", allow_nan: bool = False) -> np.ndarray:
    """Return `image`, validated, as floats. 8- and 16-bit integers are divided by their full scale, as in files."""
    array = validate_finite_array(image, name, allow_nan=allow_nan)
    if (full_scale := get_full_scale(image.dtype if np.ma.isMaskedArray(image) else array.dtype)) > 1:
        return array.astype(np.float32) / np.float32(full_scale)
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def parse_fraction(value: Any) -> float:
    """Return the value of a number or of a fraction such as "25/255", or NaN if `value` is neither."""
    try:
        numerator, _, denominator = str(value).partition("/")
        return float(numerator) / float(denominator or 1)
    except ValueError, ZeroDivisionError:
        return np.nan


def validate_positive(value: Any, name: str) -> float:
    """Return `value` as a float, or raise InputError unless it is a finite positive number."""
    if isinstance(value, str) or not 0 < value < np.inf:
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def validate_device(name: str | torch.device) -> torch.device:
    """Return the device called `name`, or raise InputError if it is not available."""
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {str(name)!r} is not available here; use device=cpu") from error
