"""Apply a prior that needs several channels, such as a color-only one, to a grayscale image."""

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.base import Prior


class ReplicationAdapter(PriorAdapter):
    """Copy the image into `copy_count` channels, and average the channels of the result.

    Sigma is scaled by √copy_count: the mean of that many independent channels then has the noise of the image.
    """

    def __init__(self, prior: Prior, copy_count: int) -> None:
        self.copy_count = copy_count
        self.sigma_scale = copy_count**0.5
        super().__init__(prior, channels=(1,))

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return {0: x.expand(-1, self.copy_count, *x.shape[2:])}

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return batches[0].mean(1, keepdim=True)

    def split_sigma_map(self, sigma_map: Tensor) -> dict[int, Tensor]:
        return self.split_image(self.sigma_scale * sigma_map)

    def count_inner_channels(self, channels: int) -> int:
        return self.copy_count
