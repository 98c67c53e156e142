"""Cartesian Fourier sampling: magnetic resonance imaging."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.space import Space
from pnp.arrays.validation import validate_finite_array
from pnp.operators.base import Operator, Output, Values
from priors.errors import InputError
from priors.numerics.devices import CachedBuffer
from priors.numerics.spectral import apply_fourier_filter

STRONG_PAIR_FRACTION = 0.05
"""The fraction of conjugate pairs, by power, that is tested for a phase: its effect grows with the signal."""
MISMATCH_NOISE_RATIO = 6
"""The threshold on their mismatch power over the median. For a single pair, noise exceeds it with probability 1/64."""
NEGLIGIBLE_IMAGINARY_FRACTION = 0.01
"""An imaginary part below this fraction of the image changes its magnitude by less than a 16-bit step."""


class Fourier(Operator):
    """The complex samples `fftn(x, norm="ortho")[mask]`. The zero frequency is at index 0 of each axis.

    Args:
        mask: an array of the image's shape that is nonzero at the sampled frequencies.
        space: a `pnp.Space` with the shape of `mask`, for a complex image or a volume. The default is a real image.

    Example:
        >>> pnp.Fourier(np.eye(4))(np.ones((4, 4)))
        array([4.+0.j, 0.+0.j, 0.+0.j, 0.+0.j])
    """

    kind = "mri"
    skips_validation = True
    blind_to_shifts = True

    def __init__(self, mask: Any, space: Space | None = None) -> None:
        self.mask = validate_finite_array(mask, "the mask") != 0
        if space is None and self.mask.ndim != 2:
            raise InputError(f"the mask must be a 2-D array, not one of {self.mask.shape}; or add space=pnp.Space(...)")
        super().__init__(self.mask.shape if space is None else space)
        if self.mask.shape != self.shape:
            raise InputError(f"the mask has shape {self.mask.shape}, but space={space}; give both the same shape")
        if not self.mask.any():
            raise InputError("the mask is all zero; it must be nonzero at the sampled frequencies")
        self.output = Output((int(self.mask.sum()),), is_complex=True)
        self.orthonormal = self.input_space.is_complex
        self._axes = tuple(range(-len(self.shape), 0))
        self._indices = CachedBuffer(torch.from_numpy(np.flatnonzero(self.mask)))
        # The eigenvalues of AᵀA for a real image, whose spectrum at −k is the conjugate of that at k.
        eigenvalues = (1.0 * self.mask + mirror_spectrum(self.mask)) / 2
        self.gain = 1.0 if self.orthonormal else float(eigenvalues[eigenvalues > 0].mean()) ** 0.5
        self._eigenvalues = CachedBuffer(torch.from_numpy(eigenvalues[..., : self.shape[-1] // 2 + 1].copy()))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.fftn(x, dim=self._axes, norm="ortho")
        return spectrum.flatten(self._axes[0]).index_select(-1, self._indices.cast_like(x))

    def adjoint(self, y: Values) -> Values:
        spectrum = y.new_zeros(*y.shape[:-1], self.mask.size).index_copy_(-1, self._indices.cast_like(y), y)
        return self.cast_to_input_field(
            torch.fft.ifftn(spectrum.unflatten(-1, self.shape), dim=self._axes, norm="ortho")
        )

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        if self.orthonormal:
            return super().data_step(y, z, rho)
        eigenvalues = self._eigenvalues.cast_like(z)
        inverse = torch.where(eigenvalues > 0, 1 / (eigenvalues + rho), 0)
        return z + apply_fourier_filter(self.adjoint(y - self.forward(z)), inverse)

    def groups(self) -> np.ndarray:
        """Return hold-out labels under which the redundant frequencies k and −k of a real image stay together."""
        if self.input_space.is_complex:
            return np.arange(self.output.layout[0])
        indices = np.arange(self.mask.size).reshape(self.shape)
        return np.unique(np.minimum(indices, mirror_spectrum(indices))[self.mask], return_inverse=True)[1]

    def get_acquisition_order(self) -> np.ndarray:
        """Return each sample's rank by increasing frequency."""
        return compute_squared_frequencies(self.shape)[self.mask].argsort(stable=True).argsort()

    def preprocess_measurements(self, y: Any) -> Any:
        """Return `y` without a global phase, if the image is real. Raise InputError if its phase varies in space."""
        samples = np.asarray(y).squeeze()
        if self.input_space.is_complex or samples.shape != self.output.layout or not np.iscomplexobj(samples):
            return y
        spectrum = np.full(self.shape, np.nan, complex)
        spectrum[self.mask] = samples
        is_paired = np.isfinite(spectrum * mirror_spectrum(spectrum))
        values, mirrored = spectrum[is_paired], mirror_spectrum(spectrum)[is_paired]
        if not values.any():
            return y
        correction = np.exp(-0.5j * np.angle(values @ mirrored))
        if abs(correction.imag) > NEGLIGIBLE_IMAGINARY_FRACTION and (correction * spectrum.flat[0]).real < 0:
            correction = -correction
        max_noise_power = float(np.nanmedian(np.abs(samples) ** 2))
        if not _violates_hermitian_symmetry(values, mirrored, max_noise_power):
            return y
        if _violates_hermitian_symmetry(correction * values, correction * mirrored, max_noise_power):
            raise InputError(
                "y is the spectrum of an image with a phase, but the operator is for real images; remove the phase, "
                f"simulate y from the magnitude, or use pnp.Fourier(mask, space=pnp.Space({self.shape}, dtype=complex))"
            )
        return correction * samples


def compute_squared_frequencies(shape: tuple[int, ...]) -> np.ndarray:
    """Return |k|², in (cycles per sample)², at each index of an FFT of `shape`."""
    frequencies = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij", sparse=True)
    return np.asarray(sum(frequency**2 for frequency in frequencies))


def mirror_spectrum(spectrum: np.ndarray) -> np.ndarray:
    """Return the array whose value at frequency k is that of `spectrum` at −k."""
    return np.roll(np.flip(spectrum), 1, tuple(range(spectrum.ndim)))


def _violates_hermitian_symmetry(values: np.ndarray, mirrored: np.ndarray, max_noise_power: float) -> bool:
    """Return True if the strongest `values` differ from `conj(mirrored)` by more than the noise explains."""
    mismatch = np.abs(values - mirrored.conj()) ** 2 / 4
    power = np.abs(values) ** 2 + np.abs(mirrored) ** 2
    is_strong = power >= np.quantile(power, 1 - STRONG_PAIR_FRACTION)
    noise_power = np.median(mismatch) if len(values) > 1 / STRONG_PAIR_FRACTION else max_noise_power
    excess = (mismatch[is_strong] - MISMATCH_NOISE_RATIO * noise_power).sum()
    return bool(excess > NEGLIGIBLE_IMAGINARY_FRACTION**2 * power.sum() / 2)
