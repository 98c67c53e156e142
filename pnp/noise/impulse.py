"""Impulse noise: a fraction of the measurements is replaced by outliers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.noise.base import Noise, format_values, validate_noise_parameter
from pnp.noise.gaussian import Gaussian

MAX_OUTLIER_FRACTION = 0.5
"""The breakdown point: above it the outliers are the majority, and cannot be told from the signal."""


@dataclass(frozen=True)
class Impulse(Noise):
    """Salt-and-pepper noise: y is an outlier with probability `share`, and A x + sigma n otherwise.

    Restoration detects the outliers and excludes them from the data fidelity.
    """

    share: float = 0.0
    """The fraction of the measurements that are outliers."""
    sigma: Any = 0.0
    """The standard deviation of the inliers' white Gaussian noise, as in `Gaussian`."""

    def __post_init__(self) -> None:
        validate_noise_parameter("noise.share", self.share, maximum=MAX_OUTLIER_FRACTION)
        validate_noise_parameter("sigma", self.sigma)

    def variance(self, clean: Tensor) -> Tensor:
        """Return the variance of the inliers."""
        return Gaussian(self.sigma).variance(clean)

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        """Return noisy measurements, whose outliers are min(0, min(clean)) or max(1, max(clean)) with equal odds."""
        uniform = torch.from_numpy(rng.random(clean.shape)).to(clean.device)
        outliers = torch.where(uniform < self.share / 2, clean.min().clamp(max=0), clean.max().clamp(min=1))
        return torch.where(uniform < self.share, outliers, Gaussian(self.sigma).draw(clean, rng))

    def __str__(self) -> str:
        return f"impulse (share {self.share:.3g}, sigma {format_values(self.sigma)})"
