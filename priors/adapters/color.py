"""The opponent color transform, and the base class of priors that model one grayscale plane at a time."""

from abc import abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor

from priors.base import Prior, Sigma
from priors.errors import make_unknown_name_error
from priors.numerics.batches import split_per_image
from priors.numerics.devices import CachedBuffer

COLOR_MODES = ("opponent", "channels")
_OPPONENT_MATRIX = CachedBuffer(
    torch.nn.functional.normalize(torch.tensor([[1, 1, 1], [1, 0, -1], [1, -2, 1]], dtype=torch.float64)) / 3**0.5
)
_OPPONENT_OFFSET = CachedBuffer(torch.tensor([0, 0.5, 0.5], dtype=torch.float64))


def validate_color_mode(colour: str) -> str:
    """Return `colour`, or raise InputError if it is not one of `COLOR_MODES`."""
    if colour not in COLOR_MODES:
        raise make_unknown_name_error("colour", colour, COLOR_MODES)
    return colour


def mix_channels(matrix: Tensor, x: Tensor) -> Tensor:
    """Return `matrix` applied to the channel vector of each pixel of `x`."""
    return torch.einsum("oc,bc...->bo...", matrix, x)


def get_opponent_basis(like: Tensor) -> Tensor:
    """Return the orthonormal 3x3 matrix whose rows are luminance, red minus blue, and both minus twice green."""
    return 3**0.5 * _OPPONENT_MATRIX.cast_like(like)


def get_opponent_offset(like: Tensor) -> Tensor:
    """Return the offset, of shape `(3, 1, ...)`, that centers the two chrominance planes on 0.5."""
    return _OPPONENT_OFFSET.cast_like(like).view(3, *[1] * (like.ndim - 2))


def rgb_to_opponent(x: Tensor) -> Tensor:
    """Return the channel mean and two chrominances centered on 0.5. White noise stays white, with sigma / √3."""
    return mix_channels(_OPPONENT_MATRIX.cast_like(x), x) + get_opponent_offset(x)


def opponent_to_rgb(planes: Tensor) -> Tensor:
    """Return the inverse of `rgb_to_opponent`."""
    return 3 * apply_opponent_adjoint(planes - get_opponent_offset(planes))


def apply_opponent_adjoint(planes: Tensor) -> Tensor:
    """Return the adjoint of the linear part of `rgb_to_opponent`."""
    return mix_channels(_OPPONENT_MATRIX.cast_like(planes).T, planes)


def denoise_as_rgb(denoise: Callable[[Tensor, Sigma], Tensor], planes: Tensor, sigma: Sigma) -> Tensor:
    """Return `(N, H, W)` planes denoised as RGB images at √3 sigma, for which the channel mean has noise `sigma`."""
    return denoise(planes[:, None].expand(-1, 3, -1, -1), 3**0.5 * sigma).mean(1)


class GreyPrior(Prior):
    """A prior for `(N, H, W)` grayscale planes, which also accepts RGB images.

    Args:
        colour: with "opponent" the planes are luminance and two chrominances; with "channels", red, green and blue.

    Example:
        >>> class Shrink(pnp.GreyPrior):
        ...     def denoise_planes(self, planes, sigma):
        ...         return 0.5 + (planes - 0.5) * 0.04 / (0.04 + sigma**2)
        >>> pnp.prior(Shrink()).denoise(np.ones((4, 4, 3)), sigma=0.1).shape
        (4, 4, 3)
    """

    def __init__(self, colour: str = "opponent") -> None:
        self.colour = validate_color_mode(colour)

    @abstractmethod
    def denoise_planes(self, planes: Tensor, sigma: Sigma) -> Tensor:
        """Return the denoised `(N, H, W)` planes of one image. `sigma` is a float or a 0-d tensor."""

    def uses_opponent_transform(self, x: Tensor) -> bool:
        """Return True if the planes of `x` are its opponent colors, and False if they are its channels."""
        return self.colour == "opponent" and x.shape[1] == 3

    def _convert_to_planes(self, x: Tensor) -> Tensor:
        return rgb_to_opponent(x) if self.uses_opponent_transform(x) else x

    def map_planes(self, function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        """Return `function(planes)` of each image, stacked. No result depends on the other images of the batch."""
        return torch.stack([function(planes) for planes in self._convert_to_planes(x)])

    def get_plane_sigma(self, x: Tensor, sigma: Sigma) -> Sigma:
        """Return the noise standard deviation in the planes of an image `x` with noise `sigma`."""
        return sigma / 3**0.5 if self.uses_opponent_transform(x) else sigma

    def denoise_by_plane(self, denoise_planes: Callable[[Tensor, Sigma], Tensor], x: Tensor, sigma: Sigma) -> Tensor:
        """Return `x` with `denoise_planes` applied to the planes of each image, at that image's sigma."""
        sigmas = split_per_image(self.get_plane_sigma(x, sigma), len(x))
        denoised = torch.stack(list(map(denoise_planes, self._convert_to_planes(x), sigmas, strict=True)))
        return opponent_to_rgb(denoised) if self.uses_opponent_transform(x) else denoised

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        return self.denoise_by_plane(self.denoise_planes, x, sigma)
