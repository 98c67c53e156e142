"""Training of the global dictionaries: K-SVD from an overcomplete DCT, on newly sampled patches at every step."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from priors.dictionary.ksvd import Dictionary, build_overcomplete_dct
from priors.training.crops import CropSampler, Images
from priors.training.trainer import Recipe, Trainer

VALIDATION_PIXEL_COUNT = 500_000


@dataclass
class DictionaryLayout:
    """The side of a dictionary's patches, and the number of its scales."""

    patch: int
    scales: int


def compute_atom_shapes(layouts: dict[str, DictionaryLayout], atom_count: int) -> dict[str, tuple[int, ...]]:
    """Return the shapes of the tensors in a weights file, by their keys `<dictionary>.<scale>`."""
    return {
        f"{name}.{scale}": (atom_count, (layout.patch >> scale) ** 2)
        for name, layout in layouts.items()
        for scale in range(layout.scales)
    }


@dataclass(kw_only=True)
class DictionaryRecipe(Recipe):
    """Each scale has `atoms` atoms. A step codes patches with `batch_pixels` pixels in all, to the RMS `error`."""

    dictionaries: dict[str, DictionaryLayout]
    atoms: int
    batch_pixels: int
    error: float

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return DictionaryTrainer(images, validation, self, device)


class DictionaryTrainer(Trainer):
    kind = "dictionary"
    unit = "dB with one atom for each 16 pixels"

    def __init__(self, images: Images, validation: Images, recipe: DictionaryRecipe, device: str) -> None:
        max_patch_size = max(layout.patch for layout in recipe.dictionaries.values())
        self.recipe = recipe
        self.device = device
        self.crops = CropSampler(images, max_patch_size)
        self.validation_crops = CropSampler(validation, max_patch_size)
        shapes = compute_atom_shapes(recipe.dictionaries, recipe.atoms)
        self.load_checkpoint_state(
            {
                name: build_overcomplete_dct(round(pixel_count**0.5), count)
                for name, (count, pixel_count) in shapes.items()
            }
        )

    def _sample_patches(self, crops: CropSampler, pixel_count: int, size: int, rng: np.random.Generator) -> Tensor:
        rows = crops.sample_seeded_crops(max(pixel_count // size**2, 1), size, rng).flatten(1).to(self.device)
        return rows - rows.mean(1, keepdim=True)

    def run_step(self, index: int, rng: np.random.Generator) -> None:
        for name, dictionary in self.dictionaries.items():
            x = self._sample_patches(self.crops, self.recipe.batch_pixels, dictionary.size, rng)
            self.dictionaries[name] = dictionary.run_ksvd_iteration(x, self.recipe.error)

    def compute_validation_metric(self) -> float:
        squared_errors = []
        for dictionary in self.dictionaries.values():
            x = self._sample_patches(
                self.validation_crops, VALIDATION_PIXEL_COUNT, dictionary.size, np.random.default_rng(0)
            )
            squared_errors.append(
                (x - dictionary.synthesize_patches(dictionary.compute_codes(x, 0.0, x.shape[1] // 16))).square().mean()
            )
        return float(-10 * torch.stack(squared_errors).log10().mean())

    def get_weights(self) -> dict[str, Tensor]:
        return {
            f"{name}.{n}": atoms
            for name, dictionary in self.dictionaries.items()
            for n, atoms in enumerate(dictionary.scales)
        }

    def load_checkpoint_state(self, state: dict[str, Tensor]) -> None:
        self.dictionaries = {
            name: Dictionary([state[f"{name}.{scale}"].to(self.device) for scale in range(layout.scales)])
            for name, layout in self.recipe.dictionaries.items()
        }
