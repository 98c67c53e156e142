"""Rician noise: the magnitude of a complex signal with Gaussian noise, as in MRI."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.integrate import cumulative_trapezoid
from scipy.special import i0e, i1e
from torch import Tensor

from pnp.noise.base import Noise, VarianceStabilizer, draw_standard_normal, validate_scalar_parameter
from pnp.noise.gaussian import Gaussian
from pnp.noise.stabilization import interpolate_linear

MAX_TABULATED_SNR = 20
"""Above this ratio of signal to sigma, the bias and the deviation from unit variance are below 0.025 sigma."""
SNR_STEP = 0.05
"""The spacing of the tables, and of the quadrature."""
REFINEMENT_ITERATIONS = 10
"""They bring the stabilized std within 6% of 1 at every signal, from 12%. More would skew the stabilized noise."""


@dataclass(frozen=True)
class Rician(Noise):
    """y = |A x + sigma (n₁ + i n₂)|. Its mean exceeds A x, by sigma √(π/2) where A x = 0."""

    sigma: float = 0.0
    """The standard deviation of the real part of the noise, and of its imaginary part."""

    def __post_init__(self) -> None:
        validate_scalar_parameter("sigma", self.sigma)

    def variance(self, clean: Tensor) -> Tensor | float:
        if not self.sigma:
            return 0.0
        snrs, _, variances = _tabulate_moments()
        snr = (clean / self.sigma).clamp(0, MAX_TABULATED_SNR)
        return self.sigma**2 * interpolate_linear(snr, snrs.to(clean), variances.to(clean))

    def compute_mean(self, clean: Tensor) -> Tensor:
        if not self.sigma:
            return clean
        snrs, means, _ = _tabulate_moments()
        snr = (clean / self.sigma).clamp(0, MAX_TABULATED_SNR)
        return clean.clamp(min=0) + self.sigma * interpolate_linear(snr, snrs.to(clean), (means - snrs).to(clean))

    def invert_mean(self, mean: Tensor) -> Tensor:
        if not self.sigma:
            return mean
        snrs, means, _ = _tabulate_moments()
        return _invert_table(mean / self.sigma, snrs, means) * self.sigma

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        real, imaginary = (self.sigma * draw_standard_normal(clean, rng) for _ in range(2))
        return (clean.clamp(min=0) + real).hypot(imaginary)

    def curve(self, y: Tensor) -> VarianceStabilizer:
        return RicianStabilizer(self.sigma)

    def __str__(self) -> str:
        return f"rician (sigma {self.sigma:.3g})"


@dataclass(frozen=True)
class RicianStabilizer:
    """A tabulated g for which g(y) has nearly unit variance, with its exact unbiased inverse (after Foi 2011)."""

    sigma: float

    @property
    def noise(self) -> Noise:
        return Gaussian(1.0)

    def forward(self, y: Tensor) -> Tensor:
        magnitudes, values, _ = _tabulate_stabilizer()
        return _interpolate_offset(y / self.sigma, magnitudes, values)

    def inverse(self, mean: Tensor) -> Tensor:
        return _invert_table(mean, _tabulate_moments()[0], _tabulate_stabilizer()[2]) * self.sigma


def _interpolate_offset(x: Tensor, knots: Tensor, values: Tensor) -> Tensor:
    """Return the piecewise linear function through `knots` and `values`, continued above them with slope 1."""
    return x + interpolate_linear(x.clamp(max=float(knots[-1])), knots.to(x), (values - knots).to(x))


def _invert_table(mean: Tensor, snrs: Tensor, means: Tensor) -> Tensor:
    """Return the non-negative signal-to-noise ratio at which the tabulated expectation `means` equals `mean`."""
    return _interpolate_offset(mean.clamp(min=float(means[0])), means, snrs).clamp(min=0)


@cache
def _tabulate_moments() -> tuple[Tensor, Tensor, Tensor]:
    """Return signal values s, and the mean √(π/2) L½(−s²/2) and the variance 2 + s² − mean² at each, for sigma = 1."""
    snrs = np.arange(0, MAX_TABULATED_SNR + SNR_STEP / 2, SNR_STEP)
    t = snrs**2 / 4
    means = (np.pi / 2) ** 0.5 * ((1 + 2 * t) * i0e(t) + 2 * t * i1e(t))
    return torch.from_numpy(snrs), torch.from_numpy(means), torch.from_numpy(2 + snrs**2 - means**2)


@cache
def _tabulate_stabilizer() -> tuple[Tensor, Tensor, Tensor]:
    """Return magnitudes y, g(y), and E[g(y)] at each signal value of `_tabulate_moments`, for sigma = 1.

    The slope of g starts at 1 / std. Each iteration divides it by the std of g(y) at the signals that produce y.
    """
    snrs, means, variances = (table.numpy() for table in _tabulate_moments())
    y = np.arange(0, 2 * MAX_TABULATED_SNR, SNR_STEP)
    likelihoods = np.exp(-((y - snrs[:, None]) ** 2) / 2) * i0e(y * snrs[:, None])
    probabilities = y * likelihoods / (y * likelihoods).sum(1, keepdims=True)
    slopes = np.interp(y, means, variances) ** -0.5
    for _ in range(REFINEMENT_ITERATIONS):
        values = cumulative_trapezoid(slopes, y, initial=0)
        expectations = probabilities @ values
        stds = np.sqrt(probabilities @ values**2 - expectations**2)
        slopes *= (1 / stds) @ likelihoods / likelihoods.sum(0)
    return torch.from_numpy(y), torch.from_numpy(values), torch.from_numpy(expectations)
