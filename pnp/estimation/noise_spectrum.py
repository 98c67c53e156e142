"""Apply the noise network to a sample, and derive bounds on the noise from its predictions."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from pnp.estimation.noise_ceiling import compute_spectral_ceiling
from pnp.estimation.noise_network import (
    CELL_SIZE,
    SIGMA_FLOOR,
    NoiseNetwork,
    build_band_masks,
)
from pnp.estimation.noise_sample import NoiseSample
from pnp.estimation.weights import load_network

LOWER, BOUND, MEDIAN, UPPER = range(4)
"""Indices into `QUANTILES`. The defaults act on `BOUND`; `LOWER` and `UPPER` are the reported interval."""
TILE_SIZE = 2 * CELL_SIZE
"""The smallest input of the network."""
DENOISING_BANDS = slice(0, 3)
"""The bands whose noise determines the strength of a denoiser."""
WHITE_TOLERANCE = 1.25
"""A closed-form estimate, which is more precise, may exceed the lower bound by this factor."""
CORRELATION_RATIOS = (1.2, 2.2)
"""Of a coarse band's lower limit to the white noise. Between them, the weight of camera noise rises from 0 to 1."""


@dataclass(frozen=True)
class NoisePrediction:
    """The noise of a sample, in its units."""

    sigmas: np.ndarray
    """`(quantile, luminance or chrominance, band)`: the sigma of white noise with the same power in the band."""
    floor: float
    """Differences between sigmas that are small against this are not resolved."""
    unclipped_fraction: float
    """The fraction of the pixels below the maximum. The others show no noise, which lowers the bounds."""

    def compute_channel_variances(self) -> np.ndarray:
        """Return the variance of an average channel, with shape `(quantile, band)`."""
        return self.sigmas[:, 0] ** 2 + 2 * self.sigmas[:, 1] ** 2

    def compute_white_sigmas(self) -> np.ndarray:
        """Return the quantiles of the sigma of white noise that needs an equally strong denoiser."""
        return np.sqrt(self.compute_channel_variances()[:, DENOISING_BANDS]).mean(1)

    def bound_sigma(self, sigma: float) -> float:
        """Return the estimate `sigma` of white noise, clipped to between the lower limit and just above the bound."""
        sigmas = self.compute_white_sigmas()
        return float(np.clip(sigma, sigmas[LOWER], WHITE_TOLERANCE * sigmas[BOUND] / self.unclipped_fraction))

    def compute_correlation_weight(self, white_sigma: float) -> float:
        """Return, from 0 to 1, the evidence for more noise than the closed-form estimate `white_sigma` explains."""
        stds = np.sqrt(self.compute_channel_variances())
        ratio = (stds[LOWER, 1:-1].max() + self.floor) / (min(white_sigma, stds[MEDIAN, 0]) + self.floor)
        return float(np.interp(ratio, CORRELATION_RATIOS, (0, 1)))

    def compute_interval(self) -> np.ndarray:
        """Return the 90% interval of the root-mean-square noise, which sums the bands by their areas."""
        areas = build_band_masks((64, 64)).mean((1, 2))
        return np.sqrt(self.compute_channel_variances()[[LOWER, UPPER]] @ areas)


@torch.no_grad()
def predict_noise(sample: NoiseSample) -> NoisePrediction | None:
    """Return the network's prediction, or None if the sample has no complete tile."""
    image = _arrange_pixels(sample)
    if image is None:
        return None
    output = load_network(NoiseNetwork, "noise")(image)
    scale = float(output.scale) or 1.0
    sigmas = scale * (output.quantiles[0].double().exp() - SIGMA_FLOOR).clamp(min=0).numpy()
    sigmas = np.minimum(sigmas, WHITE_TOLERANCE * compute_spectral_ceiling(image)) / (1 - sample.interpolated_fraction)
    return NoisePrediction(sigmas, scale * SIGMA_FLOOR, float((image < image.max()).float().mean()) or 1)


def _find_extent(is_informative: np.ndarray, multiple: int) -> slice:
    """Return the range without the uninformative margins, such as padding, and with both ends at a `multiple`."""
    start, stop = is_informative.argmax(), len(is_informative) - is_informative[::-1].argmax()
    return slice(start // multiple * multiple, stop // multiple * multiple)


def _arrange_pixels(sample: NoiseSample) -> torch.Tensor | None:
    """Return the network's input: a mosaic's phases side by side, and only the complete tiles if there are gaps."""
    period = sample.period
    window = [_find_extent(sample.mask.any((0, axis)), period * CELL_SIZE) for axis in (2, 1)]
    height, width = (extent.stop - extent.start for extent in window)
    if sample.is_scattered or min(height, width) < period * TILE_SIZE:
        return None
    values = torch.from_numpy(np.where(sample.is_available, sample.planes, np.nan)[None, :, *window])
    image = torch.cat(F.pixel_unshuffle(values, period).unflatten(1, (-1, period**2)).unbind(2), 3)
    if not image.isnan().any():
        return image
    tiles = F.unfold(image, TILE_SIZE, stride=TILE_SIZE)
    tiles = tiles[..., ~tiles[0].isnan().any(0)]
    return (
        F.fold(tiles, (TILE_SIZE, TILE_SIZE * tiles.shape[2]), TILE_SIZE, stride=TILE_SIZE) if tiles.numel() else None
    )
