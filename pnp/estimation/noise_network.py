"""A network that predicts the spectrum of an image's noise, with a confidence interval, and its level function."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pnp.estimation.features import compress_values, compute_detail_scale, compute_high_pass, normalize_range
from pnp.noise.camera import compute_dct_frequencies, get_color_basis
from priors.numerics.spectral import dct2

BAND_EDGES = (0.75, 0.4, 0.2, 0.1, 0.05, 0.025)
"""The radial frequencies between the octave bands, in cycles per pixel, finest first."""
BAND_COUNT = len(BAND_EDGES) - 1
QUANTILES = (0.05, 0.2, 0.5, 0.95)
"""The probabilities with which the noise is below each predicted value."""
KNOT_COUNT = 5
"""The level function is predicted at this many evenly spaced intensities, from the minimum to the maximum."""
SIGMA_FLOOR = 0.1
"""The network predicts log(sigma / scale + floor), so that noise far below the image's detail counts as none."""
CELL_SIZE = 8
"""The side of the cells that attention pools, which is that of JPEG's blocks."""
MAX_TRAINING_SIZE = 160
"""A larger image is given the confidence of an image with this side."""
HEAD_COUNT, HEAD_WIDTH = 4, 32
PATCH_SIZE, PATCHES_PER_AXIS = 5, 32
"""Of the patches whose covariance is an input."""


class NetworkOutput(NamedTuple):
    """The predictions for a batch. A sigma is in log(sigma / `scale` + `SIGMA_FLOOR`)."""

    quantiles: Tensor
    """The sigmas `(batch, quantile, luminance or chrominance, band)`: those of white noise with the band's power."""
    log_levels: Tensor
    """`(batch, knot)`: the luminance sigma at each intensity, minus the overall one. Only training uses it."""
    cell_sigmas: Tensor
    """`(batch, luminance or chrominance, band, cell)`: each cell's own estimate, which only training uses."""
    scale: Tensor
    """`(batch,)`, in the units of the images."""


def build_band_masks(shape: tuple[int, ...]) -> np.ndarray:
    """Return the `(band, H, W)` masks of the DCT coefficients in each band, for an image of `shape`."""
    frequencies = compute_dct_frequencies(shape)
    return np.stack([(frequencies < high) & (frequencies >= low) for high, low in pairwise(BAND_EDGES)])


@cache
def build_band_averages(size: int) -> Tensor:
    """Return the `(band, size²)` matrix that averages the DCT coefficients of a square image over each band."""
    return F.normalize(torch.from_numpy(build_band_masks((size, size))).flatten(1).float(), p=1)


def to_opponent_channels(images: Tensor) -> Tensor:
    """Return luminance, which is the mean of the channels, and two chrominances, which are 0 for grayscale."""
    if images.shape[1] == 1:
        return F.pad(images, (0, 0, 0, 0, 0, 2))
    return torch.einsum("oc,bchw->bohw", torch.from_numpy(get_color_basis(3) / 3**0.5).to(images), images)


def compute_knot_weights(intensities: Tensor) -> Tensor:
    """Return the linear interpolation weights `(batch, knot, n)` of `intensities` in [0, 1], of shape `(batch, n)`."""
    knots = torch.arange(KNOT_COUNT).to(intensities)
    return (1 - (intensities[:, None] * (KNOT_COUNT - 1) - knots[:, None]).abs()).clamp(min=0)


def _compute_patch_spectrum(luminance: Tensor) -> Tensor:
    """Return log(√eigenvalue + `SIGMA_FLOOR`) of the covariance of patches, each weighted by its inverse variance.

    White noise sets a flat floor under the eigenvalues, even where a regular pattern leaves no flat region.
    """
    strides = tuple(-(-size // PATCHES_PER_AXIS) for size in luminance.shape[2:])
    patches = F.unfold(luminance, PATCH_SIZE, stride=strides).double()
    patches = patches - patches.mean(1, keepdim=True)
    weights = F.normalize(1 / (patches.square().mean(1, keepdim=True) + 1), p=1, dim=2)
    return torch.linalg.eigvalsh(patches * weights @ patches.mT).clamp(min=0).sqrt().add(SIGMA_FLOOR).log().float()


def _build_stage(input_width: int, width: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(input_width, width, 3, stride, 1), nn.ReLU(True), nn.Conv2d(width, width, 3, 1, 1), nn.ReLU(True)
    )


def _build_perceptron(input_width: int, width: int, output_width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_width, width), nn.SiLU(), nn.Linear(width, output_width))


class NoiseNetwork(nn.Module):
    """Convolutions from 1/2 to 1/8 resolution, then attention pooling, which learns where the noise is visible.

    The inputs are a Laplacian pyramid and the block DCT of the opponent channels, the intensity, and the proximity to
    the clipping levels; the eigenvalues of the patch covariance join the pooled features.
    All are divided by the detail scale and compressed logarithmically.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList([_build_stage(18, 24, 1), _build_stage(27, 48, 2), _build_stage(51, 64, 2)])
        self.spectrum = nn.Conv2d(3 * CELL_SIZE**2, 64, 1)
        self.mixer = _build_stage(64, 64, 1)
        self.cell_outputs = nn.Conv2d(64, HEAD_COUNT * (1 + HEAD_WIDTH) + 2 * BAND_COUNT, 1)
        pooled_width = HEAD_COUNT * HEAD_WIDTH + PATCH_SIZE**2 + 2
        self.sigma_head = _build_perceptron(pooled_width, 96, len(QUANTILES) * 2 * BAND_COUNT)
        self.level_head = _build_perceptron(pooled_width + HEAD_WIDTH + KNOT_COUNT, 32, 1)
        basis = dct2(torch.eye(CELL_SIZE**2).view(-1, 1, CELL_SIZE, CELL_SIZE)).flatten(1)
        basis[:, 0] = 0  # the mean is not noise
        self.dct_basis = nn.Buffer(basis, persistent=False)

    def forward(self, images: Tensor) -> NetworkOutput:
        """Return the predictions for `(batch, 1 or 3, H, W)` images whose sides are multiples of `CELL_SIZE`."""
        images, span = normalize_range(images)
        scale = compute_detail_scale(compute_high_pass(images))
        opponent = to_opponent_channels(images)
        cells = self.cell_outputs(self._encode_cells(images, opponent, scale)).flatten(2)
        scores, values, cell_sigmas = cells.split([HEAD_COUNT, HEAD_COUNT * HEAD_WIDTH, 2 * BAND_COUNT], 1)
        values = values.unflatten(1, (HEAD_COUNT, HEAD_WIDTH))
        relative_size = min((images[0, 0].numel()) ** 0.5 / MAX_TRAINING_SIZE, 1)
        statistics = F.pad(scale.flatten(1).log() / 4 + 1, (0, 1), value=np.log(relative_size))
        statistics = torch.cat([statistics, _compute_patch_spectrum(opponent[:, :1] / scale)], 1)
        pooled = torch.cat([torch.einsum("bhn,bhwn->bhw", scores.softmax(2), values).flatten(1), statistics], 1)

        lowest, *increments = self.sigma_head(pooled).unflatten(1, (-1, 2, BAND_COUNT)).unbind(1)
        quantiles = torch.stack([lowest, *(F.softplus(increment - 2) for increment in increments)], 1).cumsum(1)

        knot_weights = compute_knot_weights(F.avg_pool2d(opponent[:, :1], CELL_SIZE).flatten(1))
        knot_values = (scores[:, :1] + knot_weights.add(1e-6).log()).softmax(2) @ values[:, 0].mT
        knot_codes = torch.eye(KNOT_COUNT).to(pooled).expand(len(images), -1, -1)
        log_levels = self.level_head(
            torch.cat([pooled[:, None].expand(-1, KNOT_COUNT, -1), knot_values, knot_codes], 2)
        )
        return NetworkOutput(
            quantiles, log_levels[..., 0], cell_sigmas.unflatten(1, (2, BAND_COUNT)), (scale * span).flatten()
        )

    def _encode_cells(self, images: Tensor, opponent: Tensor, scale: Tensor) -> Tensor:
        """Return the features `(batch, 64, H / 8, W / 8)`."""
        level = opponent / (SIGMA_FLOOR * scale)
        blocks = F.pixel_unshuffle(level, CELL_SIZE).unflatten(1, (3, -1))
        spectrum = torch.einsum("bcphw,pf->bcfhw", blocks, self.dct_basis).flatten(1, 2).abs_().log1p_()
        margins = torch.cat([images.amin(1, keepdim=True), 1 - images.amax(1, keepdim=True)], 1)
        context = F.avg_pool2d(torch.cat([opponent[:, :1], (1 + margins / scale).pow_(-2)], 1), 2)
        features = torch.cat([F.pixel_unshuffle(compress_values(compute_high_pass(level)), 2), context], 1)
        for index, stage in enumerate(self.stages):
            level = 2 * F.avg_pool2d(level, 2)
            detail = compress_values(compute_high_pass(level))
            inputs = [features, detail] if index == 0 else [features, F.interpolate(detail, scale_factor=2)]
            features = stage(torch.cat(inputs, 1).contiguous(memory_format=torch.channels_last))
        features = features + self.spectrum(spectrum - 1)
        return features + self.mixer(features)
