"""The base class of priors that model patches."""

import copy

from torch import Tensor

from priors.adapters.color import GreyPrior
from priors.base import Prior
from priors.errors import InputError
from priors.numerics.patches import PatchGrid


class PatchPrior(GreyPrior):
    """A grayscale prior on a `PatchGrid` of `size` x `size` patches, which is resampled in each iteration."""

    def __init__(self, size: int, stride: int, colour: str) -> None:
        super().__init__(colour)
        max_stride = (size + 1) // 2
        if not isinstance(stride, int) or not 1 <= stride <= max_stride:
            raise InputError(
                f"stride must be an integer from 1 to {max_stride}, so that patches overlap; got {stride!r}"
            )
        self.size = size
        self.stride = stride
        self.iteration = 0

    def begin(self, known: Tensor | None = None) -> Prior:
        return copy.copy(self)

    def advance(self) -> None:
        self.iteration += 1

    def build_grid(self, planes: Tensor) -> PatchGrid:
        """Return the patch grid of the current iteration."""
        return PatchGrid(planes, self.size, self.stride, self.iteration)
