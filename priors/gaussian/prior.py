"""The Gaussian patch prior.

Over all overlapping patches, its penalty is Σᵢ ‖vᵢ ∗ x‖² / λᵢ for the principal components vᵢ and their variances λᵢ.
A sum of squared filter responses is the squared response of one filter, whose power spectrum is the sum of theirs.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.color import get_opponent_basis, validate_color_mode
from priors.base import Form, Prior, PriorSpec, Sigma
from priors.gmm.patch_model import PatchModel
from priors.numerics.devices import CachedBuffer
from priors.numerics.penalty import LpPenalty
from priors.numerics.spectral import Spectrum, dct2, idct2


@dataclass(frozen=True)
class _PrecisionRoot:
    """The square root of the precision operator, with reflecting boundaries, followed by a change of channel basis."""

    spectrum: Spectrum
    channel_basis: Tensor

    def _apply_filter(self, x: Tensor) -> Tensor:
        return idct2(dct2(x) * self.spectrum.values**0.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.einsum("oc,bchw->bohw", self.channel_basis, self._apply_filter(x))

    def adjoint(self, w: Tensor) -> Tensor:
        return self._apply_filter(torch.einsum("oc,bohw->bchw", self.channel_basis, w))


class GaussianPrior(Prior):
    """The stationary Gaussian p(x) ∝ exp(−½ xᵀ Q x), whose precision Q is diagonal in the DCT basis.

    Args:
        weights: a file from `pnp train`, or `None` for the shipped one.
        colour: as in `GreyPrior`.
        chroma: the ratio of luminance variance to chrominance variance, to which a single Gaussian cannot adapt.
    """

    spec = PriorSpec(sigma_map_channels=())

    def __init__(self, weights: str | Path | None = None, colour: str = "opponent", chroma: float = 20.0) -> None:
        self.model = PatchModel(weights, "gaussian")
        self.header = self.model.header
        self.colour = validate_color_mode(colour)
        self.chroma = chroma
        variances = self.model.cast_like(torch.empty(0, dtype=torch.float64)).variances[0]
        filters = (self.get_principal_components().double() / variances.sqrt()[:, None, None])[None] / self.model.size
        self.kernel = CachedBuffer(F.conv2d(filters, filters, padding=self.model.size - 1)[0, 0])
        """Q as a convolution kernel."""

    def get_principal_components(self) -> Tensor:
        """Return the principal components as `(size² − 1, size, size)` patches, by decreasing variance."""
        return self.model.get_principal_components()[0]

    def form(self, like: Tensor) -> Form:
        kernel = self.kernel.value  # in float64, which not every device supports
        lags = torch.arange(1 - self.model.size, self.model.size).to(kernel)
        rows, columns = (torch.cos(math.pi / n * torch.arange(n).to(kernel)[:, None] * lags) for n in like.shape[-2:])
        # The filter is normalized to the energy of a gradient, so that solvers need no other scaling.
        gain = (kernel[self.model.size - 1, self.model.size - 1] / 4).to(like)
        spectrum = Spectrum("dct", (rows @ kernel @ columns.T).clamp(min=0).to(like) / gain)
        if self.colour == "opponent" and like.shape[1] == 3:
            gains = like.new_tensor([1, self.chroma, self.chroma])[:, None, None] * gain / 3
            return Form(_PrecisionRoot(spectrum, get_opponent_basis(like)), LpPenalty(2, gain=gains))
        return Form(_PrecisionRoot(spectrum, torch.eye(like.shape[1]).to(like)), LpPenalty(2, gain=gain))

    def weight(self, sigma: Sigma, channels: int) -> Sigma:
        return sigma**2 / 2

    @accept_sigma_per_image
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        """Return the Wiener estimate (I + σ² Q)⁻¹ x, which is both the posterior mean and the posterior mode."""
        return x + sigma**2 * self.score(x, sigma)

    @accept_sigma_per_image
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        """Return −Q (I + σ² Q)⁻¹ x, the score of the density with noise `sigma`."""
        form = self.form(x)
        gains = form.penalty.weights(x[..., :1, :1], 1.0) / 2
        smoothed = form.filters.spectrum.add_identity(1, sigma**2 * gains).solve(gains * form.filters.forward(x))
        return -form.filters.adjoint(smoothed)

    def log_likelihood(self, x: Tensor) -> Tensor:
        """Return nats for each zero-mean patch of each channel. This is not a density per pixel."""
        return self.model.log_joint(x.flatten(0, 1))[..., 0].unflatten(0, x.shape[:2])
