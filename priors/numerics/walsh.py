"""The fast Walsh-Hadamard transform, as a few products with a small Hadamard matrix."""

from functools import cache

import scipy  # its submodules load on first use
import torch
from torch import Tensor

from priors.numerics.devices import CachedBuffer

RADIX = 16
"""The order of that matrix. A smaller one takes more passes over memory, and a larger one more arithmetic."""


@cache
def _build_hadamard_matrix(order: int) -> CachedBuffer:
    return CachedBuffer(torch.from_numpy(scipy.linalg.hadamard(order, float)))


def apply_walsh_hadamard(x: Tensor) -> Tensor:
    """Return the orthonormal transform, in Sylvester order, along the last axis, whose length is a power of two."""
    shape = x.shape
    remaining_length = shape[-1]
    while remaining_length > 1:
        order = min(RADIX, remaining_length)
        # Each product transforms the last digit of the index and rotates it to the front, so the order is restored.
        x = _build_hadamard_matrix(order).cast_like(x) @ x.reshape(-1, shape[-1] // order, order).mT
        remaining_length //= order
    return x.reshape(shape) / shape[-1] ** 0.5
