"""The NumPy interface of a prior."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.tensors import image_to_tensor, to_array
from priors.adapters.denoiser import CallableDenoiser
from priors.adapters.score import compute_score
from priors.adapters.selection import adapt_prior
from priors.base import Prior, SupportsScore, SupportsSigmaMap
from priors.errors import InputError

MAX_IMAGE_MEAN = 4
"""Noise cannot raise the mean of an image in [0, 1] above this."""


def _convert_image(image: Any, dtype: torch.dtype | None = None) -> Tensor:
    x = image_to_tensor(image, dtype)
    if x.mean() > MAX_IMAGE_MEAN:
        raise InputError(
            f"a prior takes images in 0..1, but the mean of image is {x.mean():.4g}; "
            "divide by the full-scale value, or use pnp.restore, which accepts any units"
        )
    return x


def _convert_sigma_map(sigma: np.ndarray, x: Tensor) -> Tensor:
    """Return `sigma`, given per channel, per pixel or both, as a tensor that broadcasts against `x`."""
    channels, *shape = x.shape[1:]
    values = sigma[..., None] if sigma.shape == tuple(shape) else sigma
    if values.shape not in ((channels,), (*shape, 1), (*shape, channels)):
        raise InputError(
            f"sigma has shape {sigma.shape}, but the image has shape {to_array(x).shape}; "
            "pass one value, or one per channel, per pixel, or both"
        )
    return torch.tensor(np.array(values, np.float32, ndmin=3)).movedim(2, 0)


class ArrayPrior:
    """A prior that takes and returns `(H, W)` or `(H, W, 3)` arrays in [0, 1]. `prior` is the wrapped torch prior."""

    def __init__(self, prior: Prior, name: str) -> None:
        self.prior: Any = prior  # concrete priors have methods beyond the contract
        self.name = name

    def __repr__(self) -> str:
        return f"pnp.prior({self.name!r})"

    def _get_method(self, name: str) -> Callable[..., Tensor]:
        if not hasattr(self.prior, name):
            raise InputError(f"prior {self.name} has no {name}; `pnp list` shows the capabilities of each prior")
        return getattr(self.prior, name)

    def _adapt_to_image(self, x: Tensor) -> Any:
        return adapt_prior(self.prior, x.ndim - 2, x.shape[1])

    @torch.no_grad()
    def denoise(self, image: Any, sigma: Any) -> np.ndarray:
        """Return the estimate of `image` under Gaussian noise of standard deviation `sigma`.

        For `cnn`, `sigma` may also be an array with one value per channel, per pixel, or both.
        """
        sigmas = np.asarray(sigma.numpy(force=True) if isinstance(sigma, Tensor) else sigma)
        if sigmas.dtype.kind not in "buif" or not np.all((sigmas >= 0) & np.isfinite(sigmas)):
            raise InputError(f"sigma must be 0 or more, not {sigma!r}")
        x = _convert_image(image, torch.float32)
        if sigmas.size == 1:
            return to_array(self._adapt_to_image(x).denoise(x, float(sigmas.item())) if sigmas.item() else x)
        if not isinstance(self.prior, SupportsSigmaMap):
            raise InputError(
                f"prior {self.name} takes one level of noise, but sigma has shape {sigmas.shape}; "
                "pnp.restore accepts a sigma map with every prior"
            )
        return to_array(self._adapt_to_image(x).denoise_unevenly(x, _convert_sigma_map(sigmas, x)))

    @torch.no_grad()
    def score(self, image: Any, sigma: float | None = None) -> np.ndarray:
        """Return ∇ log p. A prior without a score uses Tweedie's formula at `sigma`, by default its `floor`."""
        sigma = sigma or (0.0 if isinstance(self.prior, SupportsScore) else self.prior.floor)
        x = _convert_image(image, torch.float32)
        return to_array(compute_score(self._adapt_to_image(x), x, sigma))

    def log_likelihood(self, image: Any) -> np.ndarray:
        """Return the log-likelihood in nats, per pixel (RIDE) or per patch (Gaussian, GMM)."""
        return to_array(self._get_method("log_likelihood")(_convert_image(image)))

    def entropy(self, image: Any) -> np.ndarray:
        """Return RIDE's posterior entropy at each pixel, in bits."""
        return to_array(self._get_method("entropy")(_convert_image(image)))

    def sample(self, shape: tuple[int, int], seed: int = 0) -> np.ndarray:
        """Return an image sampled from RIDE."""
        return to_array(self._get_method("sample")(shape, seed))


def from_denoiser(
    function: Callable[[Any, float], Any],
    arrays: str = "numpy",
    grey: bool = False,
    channels: int | Sequence[int] | None = None,
) -> ArrayPrior:
    """Return a prior that calls `function(x, sigma)`, or a torch module with that signature.

    Args:
        function: takes a noisy image near [0, 1] and its noise standard deviation, and returns the denoised image.
            A grayscale-only or color-only function is adapted to both.
        arrays: with "numpy", `x` is one `(H, W)` or `(H, W, 3)` array. With "torch", it is a `(B, C, H, W)` tensor, and
            the prior is differentiable. A module always gets tensors.
        grey: equivalent to `channels=1`: color images go through the opponent color transform.
        channels: the channel counts that `function` accepts: 1, 3 or `(1, 3)`. If omitted, they are determined
            before the first use, by calling `function` on one grayscale and one color image of 64x64 pixels.

    Example:
        >>> from scipy.ndimage import gaussian_filter
        >>> blur = pnp.from_denoiser(lambda x, sigma: gaussian_filter(x, 8 * sigma), channels=1)
        >>> blur.denoise(np.ones((8, 8, 3)), sigma=0.1).shape
        (8, 8, 3)
    """
    if isinstance(function, torch.nn.Module):
        function = function.eval()
        arrays = "torch"
    name = getattr(function, "__name__", type(function).__name__)
    return ArrayPrior(CallableDenoiser(function, arrays, grey, channels), name)
