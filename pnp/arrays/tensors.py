"""Conversion between channels-last arrays and `(1, channel, ...)` tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.validation import validate_finite_array, validate_image_shape


def to_tensor(array: np.ndarray, has_channel_axis: bool, dtype: torch.dtype | None = None) -> Tensor:
    """Return a copy of `array` as a real or complex `(1, channel, ...)` tensor.

    Args:
        array: real or complex values.
        has_channel_axis: whether the last axis of `array` holds channels.
        dtype: the real dtype that sets the precision. By default double precision is kept, and all else is single.
    """
    is_double = dtype == torch.float64 if dtype else array.dtype in (np.float64, np.complex128)
    real_dtype = np.float64 if is_double else np.float32
    array_dtype = np.result_type(real_dtype, np.complex64) if np.iscomplexobj(array) else real_dtype
    channels_first = np.moveaxis(array, -1, 0) if has_channel_axis else array[None]
    return torch.from_numpy(np.array(channels_first, array_dtype, order="C"))[None]


def image_to_tensor(image: Any, dtype: torch.dtype | None = None) -> Tensor:
    """Return an `(H, W)` or `(H, W, 3)` image, validated, as a `(1, channel, H, W)` tensor."""
    array = validate_finite_array(image, "the image")
    validate_image_shape(array.shape)
    return to_tensor(array, array.ndim == 3, dtype)


def to_array(x: Tensor) -> np.ndarray:
    """Return the first image of the batch `x` as a channels-last array. A single channel gets no axis."""
    return x[0].movedim(0, -1).squeeze(-1).contiguous().numpy(force=True)
