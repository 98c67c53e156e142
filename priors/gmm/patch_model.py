"""A Gaussian mixture as a model of image patches, on their DCT coefficients without the DC term."""

from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from priors.errors import InputError
from priors.gmm.mixture import Mixture, Posterior
from priors.numerics.devices import CachedBuffer
from priors.numerics.spectral import idct2
from priors.training.weights import read_weights


@cache
def build_dct_basis(size: int) -> CachedBuffer:
    """Return `(size² − 1, size²)` orthonormal rows that span the zero-mean patches."""
    return CachedBuffer(idct2(torch.eye(size**2, dtype=torch.float64).view(-1, size, size)).flatten(1)[1:])


def compute_dct_coefficients(patches: Tensor) -> Tensor:
    """Return the `(n, size² − 1)` AC coefficients of `(..., size, size)` patches."""
    size = patches.shape[-1]
    return patches.reshape(-1, size**2) @ build_dct_basis(size).cast_like(patches).T


class PatchModel:
    """A trained mixture, read from its weights file."""

    def __init__(self, path: str | Path | None, kind: str) -> None:
        weights = read_weights(path, kind)
        self.header = weights.header
        self.size: int = weights.header["recipe"]["patch"]
        shape = (weights.header["recipe"].get("components", 1), self.size**2 - 1)
        weights.validate_shapes({"shares": shape[:1], "means": shape, "axes": (*shape, shape[1]), "variances": shape})
        self._tensors = {name: CachedBuffer(value) for name, value in weights.tensors.items()}

    def cast_like(self, x: Tensor) -> Mixture:
        """Return the mixture in the dtype and on the device of `x`."""
        return Mixture(**{name: value.cast_like(x) for name, value in self._tensors.items()})

    def get_principal_components(self) -> Tensor:
        """Return each Gaussian's principal components as `(K, size² − 1, size, size)`, by decreasing variance."""
        axes = self._tensors["axes"].value
        return (axes.mT @ build_dct_basis(self.size).cast_like(axes)).unflatten(-1, (self.size, self.size))

    def log_joint(self, planes: Tensor) -> Tensor:
        """Return log p(patch, k) for every patch of `(N, H, W)` planes, as `(N, H − size + 1, W − size + 1, K)`."""
        if min(planes.shape[1:]) < self.size:
            raise InputError(
                f"the image, of shape {tuple(planes.shape[1:])}, is smaller than one {self.size}x{self.size} patch"
            )
        windows = planes.unfold(1, self.size, 1).unfold(2, self.size, 1)
        log_joint = Posterior(self.cast_like(planes)).log_joint(compute_dct_coefficients(windows))
        return log_joint.view(*windows.shape[:3], -1)
