"""Additive white Gaussian noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from pnp.noise.base import Noise, broadcast_parameter, draw_standard_normal, format_values, validate_noise_parameter


@dataclass(frozen=True)
class Gaussian(Noise):
    """y = A x + sigma n, where n is independent standard normal noise."""

    sigma: Any = 0.0
    """The standard deviation: a scalar, one value per channel, or one value per measurement."""

    def __post_init__(self) -> None:
        validate_noise_parameter("sigma", self.sigma)

    def variance(self, clean: Tensor) -> Tensor:
        return broadcast_parameter(self.sigma, clean).square()

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        return clean + broadcast_parameter(self.sigma, clean) * draw_standard_normal(clean, rng)

    def __str__(self) -> str:
        return f"gaussian (sigma {format_values(self.sigma)})"
