"""Small geometric transforms for the equivariant bootstrap, which move an image relative to an operator's null space.

Images have shape `(batch, channels, *spatial)`, with 1 to 3 spatial axes.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from pnp.operators import Operator

MAX_SHIFT = 3
"""In pixels. It moves an image off any mosaic or sampling grid, and loses little at the boundary."""
EDGE_DISPLACEMENT = 6
"""A rotation moves the image's edge by this many pixels, and so its highest frequencies by as many bins."""
MAX_ANGLE = 0.2
"""In radians. It limits the rotation of a small image."""


class Shift:
    """A translation by `offsets` pixels along the spatial axes, with replicated boundaries, and then a flip."""

    def __init__(self, flip_axes: tuple[int, ...], *offsets: int) -> None:
        self.flip_axes = flip_axes
        self.offsets = offsets

    def __call__(self, x: Tensor) -> Tensor:
        return _translate_image(x, self.offsets, "replicate").flip(self.flip_axes)

    def apply_inverse(self, values: Tensor) -> Tensor:
        """Return the inverse transform of `values`, with zeros at the pixels that were shifted out."""
        return _translate_image(values.flip(self.flip_axes), tuple(-offset for offset in self.offsets), "constant")


@dataclass(frozen=True)
class Rotation:
    """A rotation by `angle` radians in the plane of the last two axes, and then a flip."""

    flip_axes: tuple[int, ...]
    angle: float

    def __call__(self, x: Tensor) -> Tensor:
        return _rotate_image(x, self.angle, "bicubic").flip(self.flip_axes)

    def apply_inverse(self, values: Tensor) -> Tensor:
        """Return the inverse transform of `values`. Bilinear interpolation preserves non-negativity."""
        return _rotate_image(values.flip(self.flip_axes), -self.angle, "bilinear")


def list_flips(spatial_dims: int) -> list[tuple[int, ...]]:
    """Return every subset of the spatial axes, with the single axes first and the identity last."""
    axes = range(-spatial_dims, 0)
    return [subset for size in (*range(1, spatial_dims + 1), 0) for subset in combinations(axes, size)]


def sample_transform(op: Operator, flip_axes: tuple[int, ...], rng: np.random.Generator) -> Shift | Rotation:
    """Return a random shift, or a random rotation if shifts leave the null space of `op` invariant."""
    if _needs_rotation(op):
        return Rotation(flip_axes, rng.choice([-1, 1]) * rng.uniform(0.75, 1.25) * _compute_default_angle(op))
    return _build_shift(op, flip_axes, MAX_SHIFT - rng.integers(2 * MAX_SHIFT + 1, size=len(op.shape)))


def get_default_transform(op: Operator, flip_axes: tuple[int, ...]) -> Shift | Rotation:
    """Return a fixed transform of the same type as `sample_transform`, which is certain to leave the sampling grid."""
    if _needs_rotation(op):
        return Rotation(flip_axes, _compute_default_angle(op))
    return _build_shift(op, flip_axes, np.ones(len(op.shape), int))


def _needs_rotation(op: Operator) -> bool:
    return op.blind_to_shifts and len(op.shape) > 1


def _build_shift(op: Operator, flip_axes: tuple[int, ...], offsets: np.ndarray) -> Shift:
    """Return the shift by `offsets`, limited so that at least half of a short axis stays inside the image."""
    limits = np.array(op.shape) // 2
    return Shift(flip_axes, *offsets.clip(-limits, limits).tolist())


def _compute_default_angle(op: Operator) -> float:
    return min(2 * EDGE_DISPLACEMENT / max(op.shape[-2:]), MAX_ANGLE)


def _translate_image(x: Tensor, offsets: tuple[int, ...], padding_mode: str) -> Tensor:
    return F.pad(x, [amount for offset in reversed(offsets) for amount in (offset, -offset)], padding_mode)


def _rotate_image(x: Tensor, angle: float, interpolation: str) -> Tensor:
    planes = x.flatten(1, -3)
    aspect = x.shape[-2] / x.shape[-1]
    cosine, sine = math.cos(angle), math.sin(angle)
    matrix = x.new_tensor([[cosine, -sine * aspect, 0], [sine / aspect, cosine, 0]])
    grid = F.affine_grid(matrix.expand(len(x), 2, 3), list(planes.shape), align_corners=False)
    return F.grid_sample(planes, grid, interpolation, "reflection", align_corners=False).view_as(x)
