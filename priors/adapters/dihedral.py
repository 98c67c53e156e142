"""The dihedral group D4, of eight flips and rotations, and the geometric self-ensemble of any function of images."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor

from priors.adapters.tiling import ImageFunction, transform_spatial_inputs

DIHEDRAL_COUNT = 8
"""Transform indices 0 to 3 are rotations by multiples of 90 degrees, and 4 to 7 transpose the image first."""


def get_next_transform_index(transform_index: int) -> int:
    """Return the successor in a cycle over all eight transforms that mixes flips with rotations early."""
    return (transform_index + 3) % DIHEDRAL_COUNT


def apply_dihedral_transform(x: Tensor, transform_index: int) -> Tensor:
    """Return `x` with its last two axes flipped and rotated."""
    return (x.mT if transform_index >= 4 else x).rot90(transform_index, (-2, -1))


def invert_dihedral_transform(x: Tensor, transform_index: int) -> Tensor:
    """Return the tensor that `apply_dihedral_transform` maps to `x`."""
    rotated = x.rot90(-transform_index, (-2, -1))
    return rotated.mT if transform_index >= 4 else rotated


def wrap_with_dihedral_ensemble(function: ImageFunction, transform_indices: Sequence[int]) -> ImageFunction:
    """Return the mean of T⁻¹ ∘ `function` ∘ T over the transforms T with these indices.

    With all eight indices, the result is equivariant to flips and rotations.
    """

    def apply_transformed(transform_index: int, *inputs: Tensor) -> Tensor:
        transform = partial(apply_dihedral_transform, transform_index=transform_index)
        return invert_dihedral_transform(function(*transform_spatial_inputs(transform, *inputs)), transform_index)

    def apply_ensemble(*inputs: Tensor) -> Tensor:
        outputs = (apply_transformed(index, *inputs) for index in transform_indices)
        first = next(outputs)
        return first if len(transform_indices) == 1 else sum(outputs, first) / len(transform_indices)

    return apply_ensemble
