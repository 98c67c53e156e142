"""A DCT pyramid, in each level of which spatially correlated noise is nearly white.

The levels are low-frequency blocks of the image's DCT, after Facciolo, Pierazzo and Morel 2017. Each is sharpened
where the noise spectrum falls off. The constants were chosen on PolyU's tuning pairs, and on simulated cameras and
correlated noise over the tuning photographs.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pnp.noise.base import SpatiallyCorrelated
from pnp.pipeline.transforms.channel_whitening import mix_channels
from priors.numerics.spectral import dct2, idct2

REFERENCE_FREQUENCY = 0.1
"""A level is denoised for the noise at this frequency, in cycles per pixel of that level: the low end of its band."""
MAX_SHARPENING_GAIN = 2.5
"""Beyond this gain, the sharpened image no longer resembles a photograph."""
RELATIVE_DENOISER_ERROR = 0.12
"""A denoiser's error in fine detail, relative to its sigma. Where the noise is weaker, the data are more accurate."""
MAX_REMOVED_POWER_RATIO, EXCESS_REMOVAL_EXPONENT = 1.2, 1.5
"""The noise power may be underestimated by this ratio. Removal beyond it is scaled back faster than in proportion,
since a prior also leaves some noise."""
TRANSITION_BAND = (0.4, 0.9)
"""Between these fractions of its Nyquist frequency, a level blends into the finer one. Higher, it would ring."""
MIN_SIGMA_RATIO = 0.5
"""The minimum sigma of a level relative to the coarsest, as a denoiser also sees the noise below its band."""
FLAT_SPECTRUM_RATIO = 0.85
"""Levels are added until the noise reaches this fraction of its value at frequency 0."""
MAX_LEVEL_COUNT, MIN_LEVEL_SIZE = 4, 24
"""The correlation length rarely exceeds eight pixels, and a smaller image is mostly border."""
FREQUENCY_GRID = np.linspace(0, 0.5**0.5, 100)
LOOKUP_TABLE_SIZE = 4096
"""Neighboring entries differ by a thousandth, so the nearest one is exact enough."""


class NoiseSpectrum:
    """The noise's standard deviation at each frequency, along the principal axes of its channel covariance."""

    def __init__(self, noise: SpatiallyCorrelated, channel_count: int) -> None:
        covariances = np.stack([noise.density(frequency, channel_count) for frequency in FREQUENCY_GRID])
        self.axes = np.linalg.eigh(covariances.mean(0))[1]
        self.stds = np.sqrt(np.einsum("ca,fcd,da->af", self.axes, covariances, self.axes).clip(0))

    def interpolate_stds(self, frequency: float) -> np.ndarray:
        """Return the standard deviation along each axis at `frequency`, in cycles per pixel."""
        return np.array([np.interp(frequency, FREQUENCY_GRID, stds) for stds in self.stds])


class PyramidLevel:
    """The image downsampled by 2 to the power `index`, and sharpened.

    Attributes:
        y: the image to denoise.
        covariance: the channel covariance of the white noise for which it is denoised.
    """

    def __init__(self, coefficients: Tensor, spectrum: NoiseSpectrum, index: int) -> None:
        height, width = coefficients.shape[2:]
        rows, columns = -(-height >> index), -(-width >> index)
        self.axes = spectrum.axes
        self.normalization = (rows * columns / (height * width)) ** 0.5
        self.coefficients = mix_channels(self.axes.T, coefficients[..., :rows, :columns])

        reference_stds = spectrum.interpolate_stds(REFERENCE_FREQUENCY / 2**index)
        sigmas = np.maximum(reference_stds, MIN_SIGMA_RATIO * spectrum.interpolate_stds(0)) + 1e-300
        frequencies = _compute_radial_frequencies(rows, columns).to(coefficients) / 2 ** (index + 1)
        tables = torch.from_numpy(spectrum.stds / sigmas[:, None]).to(coefficients).clamp(max=1)
        tables = F.interpolate(tables[None], LOOKUP_TABLE_SIZE + 1, mode="linear", align_corners=True)[0].square()
        entries = frequencies.mul_(LOOKUP_TABLE_SIZE / FREQUENCY_GRID[-1]).round_().int()
        self.relative_power = tables.index_select(1, entries.flatten()).unflatten(1, entries.shape)
        mean_power = self.relative_power.mean((1, 2), keepdim=True)
        self.variances = mean_power * coefficients.new_tensor(sigmas**2).view(-1, 1, 1)
        self.y = idct2(mix_channels(self.axes, self._compute_gains() * self.coefficients))
        self.covariance = self.axes * (self.normalization * sigmas) ** 2 @ self.axes.T

    def _compute_gains(self) -> Tensor:
        """Return the factor on each DCT coefficient: the normalization times a regularized inverse of the noise."""
        damping = MAX_SHARPENING_GAIN**-2
        return self.relative_power.mul(1 - damping).add_(damping).rsqrt_().mul_(self.normalization)

    def recover_coefficients(self, denoised: Tensor) -> Tensor:
        """Return the low-frequency DCT coefficients of the full image, from the denoised `y`."""
        estimate = mix_channels(self.axes.T, dct2(denoised)) / self._compute_gains()
        wiener_gain = self.relative_power / (RELATIVE_DENOISER_ERROR**2 + self.relative_power)
        removed = (self.coefficients - estimate).mul_(wiener_gain)
        # What a prior removes beyond the noise power is signal, and that fraction is restored.
        noise_fraction = MAX_REMOVED_POWER_RATIO * self.variances / removed.square().mean((2, 3), keepdim=True)
        noise_fraction = noise_fraction.nan_to_num(1).clamp(max=1) ** EXCESS_REMOVAL_EXPONENT
        return mix_channels(self.axes, removed.mul_(-noise_fraction).add_(self.coefficients))


def build_pyramid(y: Tensor, noise: SpatiallyCorrelated) -> list[PyramidLevel]:
    """Return as many levels as the noise's correlation length requires, finest first."""
    coefficients = dct2(y)
    spectrum = NoiseSpectrum(noise, y.shape[1])
    levels = [PyramidLevel(coefficients, spectrum, 0)]
    for index in range(1, MAX_LEVEL_COUNT):
        stds = spectrum.interpolate_stds(REFERENCE_FREQUENCY / 2 ** (index - 1))
        is_flat = (stds >= FLAT_SPECTRUM_RATIO * spectrum.interpolate_stds(0)).all()
        if is_flat or min(y.shape[2:]) >> index < MIN_LEVEL_SIZE:
            break
        levels.append(PyramidLevel(coefficients, spectrum, index))
    return levels


def merge_pyramid(levels: list[PyramidLevel], denoised: list[Tensor]) -> Tensor:
    """Return the finest denoised image, with its low frequencies taken from the coarser ones."""
    coefficients, *coarser = map(PyramidLevel.recover_coefficients, levels, denoised, strict=True)
    low, high = TRANSITION_BAND
    for block in coarser:
        rows, columns = block.shape[2:]
        blend = (high - _compute_radial_frequencies(rows, columns)) / (high - low)
        coefficients[..., :rows, :columns].lerp_(block, blend.clamp(0, 1).to(block))
    return idct2(coefficients)


def _compute_radial_frequencies(rows: int, columns: int) -> Tensor:
    """Return the frequency of each DCT coefficient, relative to the Nyquist frequency."""
    return torch.hypot(torch.arange(rows)[:, None] / rows, torch.arange(columns) / columns)
