"""Spatially correlated, signal-dependent Gaussian noise, as left by demosaicing, in-camera processing and JPEG."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.noise.base import Noise, VarianceStabilizer, draw_standard_normal, validate_noise_parameter
from pnp.noise.stabilization import TabulatedStabilizer, interpolate_linear, make_knots
from priors.adapters.color import get_opponent_basis
from priors.errors import InputError
from priors.numerics.spectral import dct2, idct2


def compute_dct_frequencies(shape: tuple[int, ...]) -> np.ndarray:
    """Return the radial frequency of each DCT-II coefficient of an `(H, W)` image, in cycles per pixel."""
    vertical, horizontal = (np.arange(size, dtype=np.float32) / (2 * size) for size in shape)
    return np.hypot(vertical[:, None], horizontal)


def compute_gaussian_transfer(width: Any, frequency: Any) -> Any:
    """Return G(f) = exp(−2 π² w² f²), the transfer function of a Gaussian filter of standard deviation w pixels."""
    return np.exp(-2 * (np.pi * width * frequency) ** 2)


def compute_gaussian_noise_gain(width: float) -> float:
    """Return erf(π w) / (2 √π w), the standard deviation of unit white noise after a 2-D Gaussian filter of width w."""
    scaled_width = math.pi * max(width, 1e-6)
    return math.pi**0.5 * math.erf(scaled_width) / (2 * scaled_width)


def get_color_basis(channel_count: int) -> np.ndarray:
    """Return orthonormal rows: luminance and, if `channel_count` is 3, the two opponent chrominance axes."""
    identity = torch.ones(1, 1, dtype=torch.float64)
    return (get_opponent_basis(identity) if channel_count == 3 else identity).numpy()


@dataclass(frozen=True)
class Camera(Noise):
    """y = x + t(x) n, where n is stationary Gaussian noise that is independent between luminance and chrominance.

    The noise level function t interpolates `tones` linearly. With G_w the transfer function of a Gaussian filter of
    width w, scaled to unit output variance, the power spectral density of n along each orthonormal color axis is

        S(f) = C sigma² a² ((1 − fine²) G_w(f)² + fine²),

    for C channels, where (a, w) is (1, `grain`) for luminance and (`colour`, `colour_grain`) for chrominance.
    """

    sigma: float = 0.0
    """The standard deviation of a pixel's luminance, which is the mean of its channels."""
    grain: float = 0.7
    """The correlation length of the luminance noise: the standard deviation of its Gaussian filter, in pixels."""
    fine: float = 0.0
    """The white fraction of the standard deviation, such as JPEG's quantization error."""
    colour: float = 0.5
    """The ratio of chrominance noise to luminance noise. Independent channels have 1."""
    colour_grain: float = 2.0
    """The correlation length of the chrominance noise, in pixels."""
    tones: Any = (1.0, 1.0)
    """The noise level function: multiples of `sigma` at evenly spaced intensities from `black` to `white`."""
    black: float = 0.0
    white: float = 1.0

    def __post_init__(self) -> None:
        validate_noise_parameter("sigma", self.sigma)
        for name in ("grain", "colour", "colour_grain"):
            validate_noise_parameter(f"noise.{name}", getattr(self, name))
        validate_noise_parameter("noise.fine", self.fine, maximum=1)
        validate_noise_parameter("noise.tones", self.tones, above_zero=True)
        if np.ndim(self.tones) != 1 or len(self.tones) < 2:
            raise InputError(f"noise.tones must be a list of two or more numbers, not {np.array(self.tones).tolist()}")
        if not self.black < self.white:
            raise InputError(f"noise.black={self.black} must be less than noise.white={self.white}")

    def _evaluate_level_function(self, clean: Tensor) -> Tensor:
        """Return t(clean), which is constant outside [`black`, `white`]."""
        knots = torch.linspace(self.black, self.white, len(self.tones)).to(clean)
        return interpolate_linear(clean.clamp(self.black, self.white), knots, clean.new_tensor(self.tones))

    def _compute_unit_amplitude(self, width: float, frequency: Any) -> Any:
        """Return the amplitude spectrum of unit-variance noise with the correlation length `width`."""
        correlated = compute_gaussian_transfer(width, frequency) / compute_gaussian_noise_gain(width)
        return np.sqrt((1 - self.fine**2) * correlated**2 + self.fine**2)

    def _compute_amplitudes(self, frequency: Any, channel_count: int) -> np.ndarray:
        """Return √S(frequency) along each color axis, with shape `(channel_count, *frequency.shape)`."""
        luminance = self._compute_unit_amplitude(self.grain, frequency)
        chrominance = self.colour * self._compute_unit_amplitude(self.colour_grain, frequency)
        return channel_count**0.5 * self.sigma * np.stack([luminance, *[chrominance] * (channel_count - 1)])

    def variance(self, clean: Tensor) -> Tensor | float:
        variance = self.sigma**2 * (1 + (clean.shape[1] - 1) * self.colour**2)
        if np.ptp(self.tones):
            return variance * self._evaluate_level_function(clean).square()
        return variance * self.tones[0] ** 2

    def density(self, frequency: float, channels: int) -> np.ndarray:
        basis = get_color_basis(channels)
        return basis.T * self._compute_amplitudes(frequency, channels) ** 2 @ basis * np.mean(np.square(self.tones))

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        channel_count = clean.shape[1]
        amplitudes = self._compute_amplitudes(compute_dct_frequencies(clean.shape[2:]), channel_count)
        opponent_noise = idct2(torch.from_numpy(amplitudes).to(clean) * dct2(draw_standard_normal(clean, rng)))
        basis = torch.from_numpy(get_color_basis(channel_count)).to(clean)
        return clean + self._evaluate_level_function(clean) * torch.einsum("oc,bohw->bchw", basis, opponent_noise)

    def curve(self, y: Tensor) -> VarianceStabilizer:
        knots = make_knots(y)
        return TabulatedStabilizer(knots, self._evaluate_level_function(knots), replace(self, tones=(1.0, 1.0)))

    def __str__(self) -> str:
        tones = f", {min(self.tones):.3g} to {max(self.tones):.3g} times that by brightness"
        return f"camera (sigma {self.sigma:.3g}{tones if np.ptp(self.tones) else ''}, grain {self.grain:.2g} pixels)"
