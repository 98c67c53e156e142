"""The base class of the adapters that present an image to a prior in another representation."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor, nn

from priors.adapters.batches import PerImageAdapter, accept_sigma_per_image
from priors.base import Prior, Sigma, SupportsSigmaMap, accepts_sigma_map
from priors.numerics.spectral import Spectrum


class PriorAdapter(Prior):
    """Apply `prior` to the inner images z = T x + offset, where T is linear and T⁺ T = I.

    With s = `sigma_scale`, the factor by which T scales white noise:

        denoise(x, σ) = T⁺ (prior.denoise(z, s σ) − offset)
        score(x, σ) = s² T⁺ prior.score(z, s σ)

    A subclass defines T as `split_image` and T⁺ as `merge_image`. Each inner image has its own solve state.

    Args:
        prior: the inner prior.
        spec_changes: the fields of `prior.spec` that the adapter overrides.
    """

    sigma_scale = 1.0

    def __init__(self, prior: Prior, **spec_changes: Any) -> None:
        self.prior = prior
        self.floor = prior.floor
        spec = replace(prior.spec, **spec_changes)
        if "channels" in spec_changes or not isinstance(prior, SupportsSigmaMap):
            accepted = (n for n in spec.channels or () if accepts_sigma_map(prior, self.count_inner_channels(n)))
            spec = replace(spec, sigma_map_channels=tuple(accepted))
        self.spec = spec
        self._known: Tensor | None = None
        self._states: dict[tuple[int, int], PerImageAdapter] | None = None
        """During a solve, the state of each inner batch, by its index and batch size."""
        self._active_keys: set[tuple[int, int]] = set()

    @abstractmethod
    def split_image(self, x: Tensor) -> dict[int, Tensor]:
        """Return T x as inner batches by index. In each, the inner images of one outer image are consecutive."""

    @abstractmethod
    def merge_image(self, batches: dict[int, Tensor], shape: torch.Size) -> Tensor:
        """Return T⁺ of the inner batches, as a tensor of `shape`."""

    def split_sigma_map(self, sigma_map: Tensor) -> dict[int, Tensor]:
        """Return the standard deviation of each inner pixel, given that of each outer pixel."""
        return self.split_image(sigma_map)

    def get_offset(self, batch: Tensor) -> Tensor | float:
        """Return the offset of the inner images, which broadcasts against an inner `batch`."""
        return 0.0

    def count_inner_channels(self, channels: int) -> int:
        """Return the channel count of the inner images for an outer image with `channels`."""
        return channels

    def get_frame_bound(self, shape: torch.Size) -> float:
        """Return the t for which Tᵀ T = t I."""
        return self.sigma_scale**2

    def merge_spectra(self, spectra: dict[int, Spectrum], shape: torch.Size) -> Spectrum:
        """Return the spectrum of T⁺ M T, given that of the matrix M on each inner batch."""
        return spectra[0]

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return self.prior.get_trainable_modules()

    def begin(self, known: Tensor | None = None) -> Self:
        adapter = copy.copy(self)
        adapter._known = known
        adapter._states = {}
        adapter._active_keys = set()
        return adapter

    def advance(self) -> None:
        if self._states:
            for key in self._active_keys:
                self._states[key].advance()
            self._active_keys.clear()

    def _get_state(self, x: Tensor, index: int, image_count: int) -> PerImageAdapter:
        """Return the state of an inner batch. It is created on first use, because `begin` does not know the shape."""
        if self._states is None:
            return PerImageAdapter(self.prior, image_count, None)
        key = (index, image_count)
        if key not in self._states:
            known = None
            if self._known is not None:  # an inner pixel is known if it depends on no unknown outer pixel
                known = self.split_sigma_map(self._known.logical_not().to(x).expand_as(x))[index] == 0
            self._states[key] = PerImageAdapter(self.prior, image_count, known)
        self._active_keys.add(key)
        return self._states[key]

    def _map_inner_batches(self, function: Callable[[PerImageAdapter, Tensor, int], Tensor], x: Tensor) -> Tensor:
        results = {
            index: function(self._get_state(x, index, len(batch)), batch + self.get_offset(batch), index)
            for index, batch in self.split_image(x).items()
        }
        return self.merge_image(results, x.shape)

    @accept_sigma_per_image
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        inner_sigma = self.sigma_scale * sigma
        return self._map_inner_batches(lambda state, z, _: state.denoise(z, inner_sigma) - self.get_offset(z), x)

    @accept_sigma_per_image
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        score = self._map_inner_batches(lambda state, z, _: state.score(z, self.sigma_scale * sigma), x)
        return self.sigma_scale**2 * score

    def denoise_unevenly(self, x: Tensor, sigma_map: Tensor) -> Tensor:
        """Forward a sigma map to an inner prior that defines `denoise_unevenly`."""
        inner_maps = self.split_sigma_map(sigma_map.expand_as(x))

        def denoise_batch(state: PerImageAdapter, z: Tensor, index: int) -> Tensor:
            priors: list[Any] = state.image_priors
            arguments = zip(priors, z.split(1), inner_maps[index].split(1), strict=True)
            return torch.cat([prior.denoise_unevenly(*pair) for prior, *pair in arguments]) - self.get_offset(z)

        return self._map_inner_batches(denoise_batch, x)
