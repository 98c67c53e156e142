"""Apply a prior that expects another intensity range than [0, 1]."""

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.base import Prior


class ValueRangeAdapter(PriorAdapter):
    """Map [0, 1] to `prior.spec.value_range`, and scale sigma by the width of that range."""

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior, value_range=(0.0, 1.0))
        self.black, white = prior.spec.value_range
        self.sigma_scale = white - self.black

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return {0: x * self.sigma_scale}

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return batches[0] / self.sigma_scale

    def get_offset(self, batch: Tensor) -> float:
        return self.black
