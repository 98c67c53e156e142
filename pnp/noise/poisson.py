"""Poisson-Gaussian noise: photon counts with a gain, a dark level and read noise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.noise.base import (
    Noise,
    VarianceStabilizer,
    broadcast_parameter,
    draw_standard_normal,
    format_values,
    validate_noise_parameter,
)
from pnp.noise.gaussian import Gaussian
from priors.errors import InputError

ANSCOMBE_AT_ZERO = 1.5**0.5
"""The Anscombe transform of a count of 0, which is 2 √(3/8)."""


@dataclass(frozen=True)
class Poisson(Noise):
    """y = gain Poisson((A x − dark) / gain) + dark + sigma n, whose variance is gain (A x − dark) + sigma²."""

    gain: Any = 1.0
    """The increment of a measurement per photon: a scalar, or one value per channel."""
    sigma: float = 0.0
    """The standard deviation of the read noise."""
    dark: float = 0.0
    """The expected measurement without light."""

    def __post_init__(self) -> None:
        validate_noise_parameter("noise.gain", self.gain, above_zero=True)
        validate_noise_parameter("sigma", self.sigma)
        if not np.isfinite(self.dark):
            raise InputError(f"noise.dark must be a finite number, not {self.dark!r}")

    def variance(self, clean: Tensor) -> Tensor:
        return broadcast_parameter(self.gain, clean) * (clean - self.dark).clamp(min=0) + self.sigma**2

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        gain = broadcast_parameter(self.gain, clean)
        mean_counts = (clean - self.dark).clamp(min=0) / gain
        counts = torch.from_numpy(rng.poisson(mean_counts.double().numpy(force=True))).to(clean)
        return gain * counts + clean.clamp(max=self.dark) + self.sigma * draw_standard_normal(clean, rng)

    def curve(self, y: Tensor) -> VarianceStabilizer:
        gain = broadcast_parameter(self.gain, y)
        return AnscombeTransform(gain, self.dark - self.sigma**2 / gain, min(self.dark, float(y.min())))

    def build_differential_noise(self, total_intensity: float) -> Noise:
        """Return the Gaussian approximation to the noise of the difference of two complementary patterns' counts.

        The two patterns always collect `total_intensity` together, so the variance is gain total_intensity + sigma².
        """
        return Gaussian(np.sqrt(np.multiply(self.gain, max(total_intensity, 0)) + self.sigma**2).tolist())

    def __str__(self) -> str:
        return f"poisson (gain {format_values(self.gain)}, sigma {self.sigma:.3g}, dark {self.dark:.4g})"


@dataclass(frozen=True)
class AnscombeTransform:
    """The generalized Anscombe transform, with the closed form of its exact unbiased inverse (Mäkitalo and Foi 2013).

        forward:  d = 2 √(c + 3/8), where c = (y − zero_variance_level) / gain
        inverse:  c = d² / 4 + √(3/2) / (4 d) − 11 / (8 d²) + 5 √(3/2) / (8 d³) − 1/8

    Both continue linearly for c < 0, so that the transform is invertible for every measurement.
    """

    gain: Tensor
    zero_variance_level: Tensor
    """dark − sigma² / gain, the measurement at which the extrapolated variance is 0."""
    lower_bound: float
    """The minimum of `inverse`, since intensity is non-negative."""

    @property
    def noise(self) -> Noise:
        return Gaussian(1.0)

    def forward(self, y: Tensor) -> Tensor:
        counts = (y - self.zero_variance_level) / self.gain
        return 2 * (counts.clamp(min=0) + 3 / 8).sqrt() + 2 / ANSCOMBE_AT_ZERO * counts.clamp(max=0)

    def inverse(self, mean: Tensor) -> Tensor:
        d = mean.clamp(min=ANSCOMBE_AT_ZERO)
        counts = d**2 / 4 + ANSCOMBE_AT_ZERO / 4 / d - 11 / 8 / d**2 + 5 / 8 * ANSCOMBE_AT_ZERO / d**3 - 1 / 8
        counts = counts + ANSCOMBE_AT_ZERO / 2 * (mean - d)
        return (self.gain * counts + self.zero_variance_level).clamp(min=self.lower_bound)
