"""The transforms that diagonalize convolutions: the DCT for reflecting boundaries, the FFT for periodic ones.

Unless stated otherwise, a tensor is `(batch, channels, *spatial)`, and all spatial axes are transformed.
"""

import math
from dataclasses import dataclass
from typing import Literal

import scipy.fft
import torch
from torch import Tensor

from priors.numerics.devices import supports_cpu_kernels

MAX_CACHED_PIXELS = 2**19
"""Larger channels are filtered one at a time, which keeps them in the CPU cache and halves the time."""
MIN_MULTITHREADED_SIZE = 2**19
"""The number of values from which SciPy's transform gains more from threads than starting them costs."""


def _get_last_axes(count: int) -> tuple[int, ...]:
    return tuple(range(-count, 0))


def _compute_dct_factors(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return the permutation and twiddle factors that turn an FFT of the last axis into a DCT (Makhoul 1980)."""
    n = x.shape[-1]
    k = torch.arange(n, dtype=x.dtype, device=x.device)
    permutation = torch.where(2 * k < n, 2 * k, 2 * (n - k) - 1).long()
    return permutation, torch.polar(((2 - (k == 0).to(x.dtype)) / n).sqrt(), -math.pi / (2 * n) * k)


def _apply_dct(x: Tensor, axis_count: int, inverse: bool) -> Tensor:
    if supports_cpu_kernels(x):
        transform = scipy.fft.idctn if inverse else scipy.fft.dctn
        workers = torch.get_num_threads() if x.numel() > MIN_MULTITHREADED_SIZE else 1
        return torch.from_numpy(transform(x.numpy(), axes=_get_last_axes(axis_count), norm="ortho", workers=workers))
    for _ in range(axis_count):
        permutation, twiddles = _compute_dct_factors(x)
        if inverse:
            x = torch.fft.fft(x * twiddles).real[..., permutation.argsort()]
        else:
            x = (torch.fft.fft(x[..., permutation]) * twiddles).real
        x = x.movedim(-1, -axis_count)
    return x


def dctn(x: Tensor) -> Tensor:
    """Return the orthonormal DCT-II over all spatial axes."""
    return _apply_dct(x, x.ndim - 2, inverse=False)


def idctn(x: Tensor) -> Tensor:
    """Return the inverse, and adjoint, of `dctn`."""
    return _apply_dct(x, x.ndim - 2, inverse=True)


def dct2(x: Tensor) -> Tensor:
    """Return the orthonormal DCT-II over the last two axes of any tensor."""
    return _apply_dct(x, 2, inverse=False)


def idct2(x: Tensor) -> Tensor:
    """Return the inverse, and adjoint, of `dct2`."""
    return _apply_dct(x, 2, inverse=True)


def apply_fourier_filter(x: Tensor, gains: Tensor) -> Tensor:
    """Return the periodic convolution of `x` with the kernel whose `rfftn` is `gains`."""
    shape = x.shape[2:]
    if x.is_cpu and x.shape[1] > 1 and math.prod(shape) > MAX_CACHED_PIXELS:
        channel_gains = gains.expand(*x.shape[:-1], -1).split(1, 1)
        return torch.cat(list(map(apply_fourier_filter, x.split(1, 1), channel_gains, strict=True)), 1)
    axes = _get_last_axes(len(shape))
    return torch.fft.irfftn(torch.fft.rfftn(x, dim=axes).mul_(gains), s=shape, dim=axes)


class HalfSpectrum:
    """`rfftn` as a real isometry. The real and imaginary parts of each frequency are adjacent in the last axis."""

    def __init__(self, shape: tuple[int, ...], like: Tensor) -> None:
        self.shape = shape
        self.axes = _get_last_axes(len(shape))
        columns = torch.arange(shape[-1] // 2 + 1).repeat_interleave(2)
        # Each interior column also represents its complex conjugate in the omitted half.
        multiplicity = torch.where((columns == 0) | (2 * columns == shape[-1]), 1, 2)
        self.weights = (multiplicity.double() / math.prod(shape)).sqrt().to(like)

    def convert_coefficients(self, coefficients: Tensor) -> Tensor:
        """Return the real coordinates of the output of `rfftn`."""
        return torch.view_as_real(coefficients).flatten(-2) * self.weights

    def forward(self, x: Tensor) -> Tensor:
        """Return the real coordinates of the image `x`."""
        return self.convert_coefficients(torch.fft.rfftn(x, dim=self.axes))

    def inverse(self, coordinates: Tensor) -> Tensor:
        """Return the image that has these real coordinates."""
        coefficients = torch.view_as_complex((coordinates / self.weights).unflatten(-1, (-1, 2)))
        return torch.fft.irfftn(coefficients, s=self.shape, dim=self.axes)


@dataclass(frozen=True)
class Spectrum:
    """A symmetric matrix, represented by its eigenvalues.

    Args:
        basis: the transform that diagonalizes the matrix. "any" denotes a multiple of the identity.
        values: the eigenvalues, which broadcast against the output of `dctn` or `rfftn`.
    """

    basis: Literal["dct", "fft", "any"]
    values: Tensor | float

    def add_scaled(self, other: Spectrum, scale: Tensor | float) -> Spectrum | None:
        """Return `self + scale * other`, or `None` if no basis diagonalizes both."""
        if self.basis != other.basis and "any" not in (self.basis, other.basis):
            return None
        return Spectrum(other.basis if self.basis == "any" else self.basis, self.values + scale * other.values)

    def add_identity(self, offset: Tensor | float, scale: Tensor | float = 1.0) -> Spectrum:
        """Return `offset * I + scale * self`."""
        return Spectrum(self.basis, offset + scale * self.values)

    def solve(self, x: Tensor) -> Tensor:
        """Return the inverse of the matrix applied to `x`."""
        if self.basis == "dct":
            return idctn(dctn(x).div_(self.values))
        if self.basis == "fft":
            return apply_fourier_filter(x, torch.as_tensor(1 / self.values, dtype=x.dtype))
        return x / self.values
