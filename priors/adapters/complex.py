"""Apply a prior of real images to a complex image."""

import torch
from torch import Tensor

from priors.adapters.channels import ChannelGroupAdapter
from priors.base import Prior


class ComplexAdapter(ChannelGroupAdapter):
    """Denoise the real and the imaginary part as separate images. `channels` counts both, real parts first.

    Both parts are signed, so [−1, 1] is mapped to the [0, 1] on which priors are trained.
    """

    sigma_scale = 0.5

    def __init__(self, prior: Prior, channels: int) -> None:
        super().__init__(prior, channels, channels // 2)

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return super().split_image(x * self.sigma_scale)

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return super().merge_image(batches, shape) / self.sigma_scale

    def get_offset(self, batch: Tensor) -> float:
        return 0.5
