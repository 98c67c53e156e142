"""The sparse-representation prior: each patch is a linear combination of few atoms (Elad and Aharon 2006)."""

import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from priors.adapters.patches import PatchPrior
from priors.base import Prior, PriorSpec, Sigma
from priors.dictionary.ksvd import Dictionary
from priors.dictionary.train import DictionaryLayout, compute_atom_shapes
from priors.numerics.batches import split_per_image
from priors.numerics.devices import CachedBuffer
from priors.numerics.patches import PatchGrid
from priors.training.weights import read_weights


class _AdaptedDictionary(NamedTuple):
    dictionary: Dictionary
    iteration: int | None
    """The iteration of the last adaptation."""


class DictionaryPrior(PatchPrior):
    """Replace each zero-mean patch p by α D, with α ≈ argmin ‖α‖₀ subject to RMS(p − α D) <= gain σ, and average.

    The denoiser is piecewise linear, and its gradient holds the support of α fixed. Adaptation is not differentiated.

    Args:
        weights: a file from `pnp train`, or `None` for the shipped one.
        multiscale: whether to use the file's multiscale dictionary instead of its single-scale one.
        gain: the target RMS error in units of sigma, for 8x8 patches.
        stride, colour: as in `PatchPrior`.
        adapt: the number of K-SVD iterations that adapt the dictionary to the input image.
        every: the number of solver iterations between adaptations.
        sample: the maximum number of patches in a K-SVD iteration.
        guessed: the weight of unmeasured pixels in K-SVD, relative to measured ones.
    """

    def __init__(
        self,
        weights: str | Path | None = None,
        multiscale: bool = False,
        gain: float = 1.1,
        stride: int = 2,
        adapt: int = 0,
        every: int = 8,
        sample: int = 30_000,
        guessed: float = 0.5,
        colour: str = "opponent",
    ) -> None:
        stored = read_weights(weights, "dictionary")
        recipe = stored.header["recipe"]
        layouts = {name: DictionaryLayout(**layout) for name, layout in recipe["dictionaries"].items()}
        stored.validate_shapes(compute_atom_shapes(layouts, recipe["atoms"]))
        name = "multiscale" if multiscale else "single"
        super().__init__(layouts[name].patch, stride, colour)
        self.spec = PriorSpec(sigma_map_channels=(), is_differentiable=not adapt)
        self.header = stored.header
        self.gain = gain
        self.adapt = adapt
        self.every = every
        self.sample = sample
        self.guessed = guessed
        self._atoms = [CachedBuffer(stored.tensors[f"{name}.{scale}"]) for scale in range(layouts[name].scales)]
        self._known: Tensor | None = None
        self._adapted: dict[int, _AdaptedDictionary] | None = None
        """During a solve, the current dictionary of each image, by its index in the batch."""

    def build_global_dictionary(self, like: Tensor) -> Dictionary:
        """Return the global dictionary, in the dtype and on the device of `like`."""
        return Dictionary([atoms.cast_like(like) for atoms in self._atoms])

    def begin(self, known: Tensor | None = None) -> Prior:
        active = copy.copy(self)
        active._known = known
        active._adapted = {}
        return active

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        inputs = enumerate(zip(x.split(1), split_per_image(sigma, len(x)), strict=True))
        return torch.cat(
            [self.denoise_by_plane(partial(self.denoise_planes, image_index=index), *pair) for index, pair in inputs]
        )

    def denoise_planes(self, planes: Tensor, sigma: Sigma, image_index: int = 0) -> Tensor:
        grid = self.build_grid(planes)
        # The RMS of pure noise concentrates around sigma as the patch grows, so a larger patch needs less margin.
        rms_error = (1 + (self.gain - 1) * 8 / self.size) * sigma
        adapted = {} if self._adapted is None else self._adapted
        dictionary, iteration = adapted.get(image_index) or (self.build_global_dictionary(planes), None)
        if self.iteration % self.every == 0 and iteration != self.iteration:
            dictionary, iteration = self._adapt_dictionary(dictionary, grid, planes, rms_error), self.iteration
        adapted[image_index] = _AdaptedDictionary(dictionary, iteration)

        def denoise_patches(patches: Tensor) -> Tensor:
            mean = patches.mean(1, keepdim=True)
            return dictionary.synthesize_patches(dictionary.compute_codes(patches - mean, rms_error)) + mean

        return grid.average_estimates(planes, denoise_patches)

    @torch.no_grad()
    def _adapt_dictionary(
        self, dictionary: Dictionary, grid: PatchGrid, planes: Tensor, rms_error: Sigma
    ) -> Dictionary:
        """Return `dictionary` after `adapt` K-SVD iterations, each on a random sample of the patches of `planes`."""
        generator = torch.Generator().manual_seed(self.iteration)
        padded = grid.pad_planes(planes)
        pixel_weights = None
        if self._known is not None:
            pixel_weights = grid.pad_planes(
                self._known.to(planes).mean((0, 1)).clamp(min=self.guessed).expand_as(planes)
            )
        for _ in range(self.adapt):
            corners = grid.corners[torch.randperm(len(grid.corners), generator=generator)[: self.sample]]
            patches = grid.extract_patches(padded, corners)
            weights = None if pixel_weights is None else grid.extract_patches(pixel_weights, corners)
            dictionary = dictionary.run_ksvd_iteration(patches - patches.mean(1, keepdim=True), rms_error, weights)
        return dictionary
