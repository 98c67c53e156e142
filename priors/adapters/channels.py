"""Apply a prior to groups of channels as separate images."""

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.base import Prior


class ChannelGroupAdapter(PriorAdapter):
    """Split `channels` into consecutive groups of `group_size`."""

    def __init__(self, prior: Prior, channels: int, group_size: int = 1) -> None:
        self.group_size = group_size
        super().__init__(prior, channels=(channels,))

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return {0: x.reshape(-1, self.group_size, *x.shape[2:])}

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return batches[0].reshape(shape)

    def count_inner_channels(self, channels: int) -> int:
        return self.group_size
