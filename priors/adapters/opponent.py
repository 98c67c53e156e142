"""Apply a grayscale-only prior to an RGB image through the opponent color transform."""

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.adapters.color import get_opponent_basis, get_opponent_offset, mix_channels
from priors.base import Prior


class OpponentAdapter(PriorAdapter):
    """Denoise the luminance and the two chrominance planes as separate grayscale images."""

    sigma_scale = 3**-0.5

    def __init__(self, prior: Prior) -> None:
        super().__init__(prior, channels=(3,))

    def _get_matrix(self, like: Tensor) -> Tensor:
        return self.sigma_scale * get_opponent_basis(like)

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return {0: mix_channels(self._get_matrix(x), x).flatten(0, 1)[:, None]}

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        return mix_channels(3 * self._get_matrix(batches[0]).T, batches[0].reshape(shape))

    def split_sigma_map(self, sigma_map: Tensor) -> dict[int, Tensor]:
        variances = mix_channels(self._get_matrix(sigma_map).square(), sigma_map.square())
        return {0: variances.sqrt().flatten(0, 1)[:, None]}

    def get_offset(self, batch: Tensor) -> Tensor | float:
        return get_opponent_offset(batch).repeat(len(batch) // 3, *[1] * (batch.ndim - 2))[:, None]

    def count_inner_channels(self, channels: int) -> int:
        return 1
