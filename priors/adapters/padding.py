"""Apply a prior whose spatial sizes must be multiples of an integer."""

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.base import Prior
from priors.errors import InputError


class PaddingAdapter(PriorAdapter):
    """Pad the end of each spatial axis symmetrically to a multiple of `prior.spec.size_multiple`, and crop the result.

    Mirroring keeps the noise in the padding nearly white. Replicating the last pixel would turn it into streaks.
    """

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior, size_multiple=1)
        self.multiple = prior.spec.size_multiple

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        for axis, size in enumerate(x.shape[2:], 2):
            if padding := -size % self.multiple:
                positions = torch.arange(size + padding, device=x.device) % (2 * size)
                x = x.index_select(axis, torch.minimum(positions, 2 * size - 1 - positions))
        return {0: x}

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return batches[0][*map(slice, shape)]

    def get_frame_bound(self, shape: torch.Size) -> float:
        if any(size % self.multiple for size in shape[2:]):
            raise InputError(
                f"the filters of a prior with size_multiple={self.multiple} cannot be padded to shape "
                f"{tuple(shape[2:])}; crop the image, or use solver.split=image"
            )
        return 1.0
