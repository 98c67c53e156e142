"""Speckle: gamma-distributed multiplicative noise in the intensity of coherent imaging, such as radar or OCT."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import gammaincinv
from torch import Tensor

from pnp.noise.base import Noise, VarianceStabilizer, validate_scalar_parameter
from pnp.noise.gaussian import Gaussian
from priors.numerics.smoothing import apply_box_filter

WINSORIZING_RATIO, LOCAL_MEAN_RADIUS = 0.1, 3
"""Before the logarithm, y is raised to 0.1 / looks times the intensity of its 7x7 neighborhood. A prior would keep
lower values as dark spots, which cost 0.4 dB at one look."""
QUADRATURE_PROBABILITIES = np.linspace(0, 1, 4001)[1::2]
"""The moments of the transformed noise are means over these quantiles."""


@dataclass(frozen=True)
class Speckle(Noise):
    """y = A x g, where g is gamma-distributed with mean 1 and variance 1 / looks."""

    looks: float = 1.0
    """The equivalent number of independent intensities that each measurement averages."""

    def __post_init__(self) -> None:
        validate_scalar_parameter("noise.looks", self.looks, above_zero=True)

    def variance(self, clean: Tensor) -> Tensor:
        return clean.square() / self.looks

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        return clean.clamp(min=0) * torch.from_numpy(rng.gamma(self.looks, 1 / self.looks, clean.shape)).to(clean)

    def curve(self, y: Tensor) -> VarianceStabilizer:
        log_factors = np.log(gammaincinv(self.looks, QUADRATURE_PROBABILITIES).clip(1e-300) / self.looks)
        log_ratio = math.log(WINSORIZING_RATIO / max(self.looks, 1))
        log_y = compute_log_intensity(y)
        local_log_mean = apply_box_filter(log_y, LOCAL_MEAN_RADIUS) - log_factors.mean()
        winsorized = log_factors.clip(log_ratio)
        lower_bound = (local_log_mean + log_ratio).clamp(min=log_y.min()).exp()
        return WinsorizedLog(lower_bound, float(winsorized.mean()), Gaussian(float(winsorized.std())))

    def __str__(self) -> str:
        return f"speckle (looks {self.looks:.3g})"


@dataclass(frozen=True)
class WinsorizedLog:
    """log max(y, lower_bound) = log(A x) + bias + noise. The bound cuts the long lower tail of the log of speckle."""

    lower_bound: Tensor
    bias: float
    noise: Noise

    def forward(self, y: Tensor) -> Tensor:
        return y.maximum(self.lower_bound).log()

    def inverse(self, mean: Tensor) -> Tensor:
        return (mean - self.bias).exp()


def compute_log_intensity(y: Tensor) -> Tensor:
    """Return log y. Zeros count as half of the smallest positive value, the rounding threshold of quantized data."""
    positive = y[y > 0]
    return y.clamp(min=float(positive.min()) / 2 if len(positive) else torch.finfo(y.dtype).tiny).log()
