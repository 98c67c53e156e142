"""The vector space of an operator's unknown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import torch

from pnp.arrays.validation import MAX_PIXELS
from priors.errors import InputError

MAX_SPATIAL_AXES = 3


@dataclass(frozen=True, init=False, repr=False)
class Space:
    """The grid and number field of a signal, an image or a volume. Operators accept it in place of a shape.

    Args:
        shape: the lengths of 1 to 3 spatial axes. Channels are never among them.
        spacing: the positive distance between samples, per axis or one for all axes. The default is 1.
        dtype: `float` or `complex`. A NumPy or torch dtype selects one of the two; the data set the precision.

    Example:
        >>> volume = pnp.Space((32, 80, 80), spacing=(0.3, 0.1, 0.1))
        >>> pnp.Identity(volume).input_space.ndim
        3
        >>> pnp.Space((256, 256), dtype=np.complex64)
        Space((256, 256), dtype=complex)
    """

    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    dtype: type

    def __init__(
        self, shape: Sequence[int], spacing: Sequence[float] | float | None = None, dtype: Any = float
    ) -> None:
        object.__setattr__(self, "shape", _parse_shape(shape))
        object.__setattr__(self, "spacing", _parse_spacing(spacing, self.ndim))
        object.__setattr__(self, "dtype", _parse_dtype(dtype))

    @property
    def ndim(self) -> int:
        """The number of spatial axes."""
        return len(self.shape)

    @property
    def is_complex(self) -> bool:
        """Whether the samples are complex numbers."""
        return self.dtype is complex

    @property
    def is_real_2d(self) -> bool:
        """Whether its elements are real 2-D images, as those of a plain `(H, W)` shape are."""
        return self.ndim == 2 and not self.is_complex

    def __repr__(self) -> str:
        spacing = f", spacing={self.spacing}" if set(self.spacing) != {1} else ""
        return f"Space({self.shape}{spacing}{', dtype=complex' if self.is_complex else ''})"


def _to_tuple(values: Any) -> tuple[Any, ...]:
    """Return the items of `values`, or `()` if it is not iterable."""
    try:
        return tuple(values)
    except TypeError:
        return ()


def _parse_shape(shape: Any) -> tuple[int, ...]:
    sizes = _to_tuple(shape)
    are_valid = all(isinstance(size, Integral) and not isinstance(size, bool) and int(size) > 0 for size in sizes)
    if not (are_valid and 1 <= len(sizes) <= MAX_SPATIAL_AXES):
        raise InputError(
            f"shape must be a tuple of 1 to {MAX_SPATIAL_AXES} positive integers, without a channel axis; got {shape!r}"
        )
    sizes = tuple(map(int, sizes))
    if math.prod(sizes) > MAX_PIXELS:
        raise InputError(f"shape={sizes} is past the limit of {MAX_PIXELS // 10**6} million samples; crop it first")
    return sizes


def _parse_spacing(spacing: Any, ndim: int) -> tuple[float, ...]:
    if spacing is None:
        return (1.0,) * ndim
    steps = (spacing,) * ndim if isinstance(spacing, Real) else _to_tuple(spacing)
    if len(steps) != ndim or not all(isinstance(step, Real) and 0 < float(step) < math.inf for step in steps):
        raise InputError(f"spacing must be a positive number, or one for each of the {ndim} axes; got {spacing!r}")
    return tuple(map(float, steps))


def _parse_dtype(dtype: Any) -> type:
    if isinstance(dtype, torch.dtype):
        kind = "c" if dtype.is_complex else "f" if dtype.is_floating_point else ""
    else:
        try:
            kind = np.dtype(dtype).kind
        except TypeError, ValueError:
            kind = ""
    if kind not in ("f", "c"):
        raise InputError(f"dtype must be float, complex, or a NumPy or torch dtype of either kind; got {dtype!r}")
    return complex if kind == "c" else float
