"""Apply a prior to the slices of an image that has more spatial axes than the prior supports."""

import math
from itertools import combinations
from typing import Self

import torch
from torch import Tensor

from priors.adapters.base import PriorAdapter
from priors.base import Prior
from priors.numerics.spectral import Spectrum

MIN_SLICE_SIZE = 8
"""The side of the patch priors' patches. An orientation whose slices have a shorter side is skipped."""


class SliceAdapter(PriorAdapter):
    """Denoise slices with `slice_dims` axes: in all orientations until the first `advance`, then in one per iteration.

    A direct call and a single-iteration solve therefore return the mean over the orientations.
    """

    def __init__(self, prior: Prior, spatial_dims: int, slice_dims: int) -> None:
        super().__init__(prior, spatial_dims=(spatial_dims,))
        self.orientations = list(combinations(range(-spatial_dims, 0), slice_dims))[::-1]
        """The axes that each orientation's slices span."""
        self.iteration = 0

    def begin(self, known: Tensor | None = None) -> Self:
        adapter = super().begin(known)
        adapter.iteration = 0
        return adapter

    def advance(self) -> None:
        super().advance()
        self.iteration += 1

    def _select_orientations(self, shape: torch.Size) -> list[int]:
        """Return the indices of this iteration's orientations. If all slices are thin, the widest are used."""
        widths = [min(shape[axis] for axis in axes) for axes in self.orientations]
        indices = [index for index, width in enumerate(widths) if width >= min(MIN_SLICE_SIZE, max(widths))]
        return [indices[(self.iteration - 1) % len(indices)]] if self.iteration else indices

    def _get_permutation(self, index: int, ndim: int) -> list[int]:
        """Return the axis order `(batch, *stacking axes, channels, *slice axes)`."""
        slice_axes = [ndim + axis for axis in self.orientations[index]]
        return [0, *(axis for axis in range(2, ndim) if axis not in slice_axes), 1, *slice_axes]

    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        return {
            index: x.permute(self._get_permutation(index, x.ndim)).flatten(0, -2 - len(self.orientations[index]))
            for index in self._select_orientations(x.shape)
        }

    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        volumes = []
        for index, slices in batches.items():
            order = self._get_permutation(index, len(shape))
            volumes.append(slices.reshape([shape[axis] for axis in order]).movedim(tuple(range(len(shape))), order))
        return (sum(volumes[1:], volumes[0]) / len(volumes)).contiguous()

    def get_frame_bound(self, shape: torch.Size) -> float:
        return len(self._select_orientations(shape))

    def merge_spectra(self, spectra: dict[int, Spectrum], shape: torch.Size) -> Spectrum:
        """Return the mean of the slices' spectra, each constant along its stacking axes."""
        terms = [self._broadcast_spectrum(spectrum, index, shape) for index, spectrum in spectra.items()]
        return Spectrum(next(iter(spectra.values())).basis, sum(terms) / len(terms))

    def _broadcast_spectrum(self, spectrum: Spectrum, index: int, shape: torch.Size) -> Tensor | float:
        values, axes = spectrum.values, self.orientations[index]
        if not isinstance(values, Tensor) or values.ndim == 0:
            return values
        values = values.reshape(*[1] * (len(axes) - values.ndim), *values.shape)
        if spectrum.basis == "fft" and axes[-1] != -1 and values.shape[-1] > 1:
            values = _complete_half_spectrum(values, shape[axes[-1]], len(axes))
        sizes = dict(zip(axes, values.shape[-len(axes) :], strict=True))
        channel_count = math.prod(values.shape[: -len(axes)])
        return values.reshape(channel_count, *(sizes.get(axis, 1) for axis in range(2 - len(shape), 0)))


def _complete_half_spectrum(values: Tensor, length: int, axis_count: int) -> Tensor:
    """Extend the last axis of eigenvalues in `rfftn` layout to `length`, by the symmetry S(−ω) = S(ω)."""
    mirrored = values[..., 1 : (length + 1) // 2].flip(-1)
    for axis in range(-axis_count, -1):
        mirrored = mirrored.flip(axis).roll(1, axis)
    return torch.cat([values, mirrored], -1)
