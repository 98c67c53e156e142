"""Training of the patch mixture: k-means initialization, then EM on newly sampled patches at every step."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from priors.gmm.em import compute_kmeans_statistics, reinitialize_small_components, run_expectation_step
from priors.gmm.mixture import Mixture, Posterior
from priors.gmm.patch_model import compute_dct_coefficients
from priors.training.crops import CropSampler, Images
from priors.training.trainer import Recipe, Trainer

PATCHES_PER_BATCH = 100_000
"""Patches in memory at once."""
VALIDATION_PATCH_COUNT = 20_000
REINITIALIZATION_FRACTION = 0.8
"""The fraction of the steps that reinitialize small components. The remaining steps let the last ones converge."""


@dataclass(kw_only=True)
class GMMRecipe(Recipe):
    """EM for `components` zero-mean Gaussians on patches of side `patch`, with `ridge` added to every variance.

    `patches` holds the sample counts of the first and the last step. A component whose mixing proportion is below
    `least_share / components` is reinitialized.
    """

    patch: int
    components: int
    patches: list[int]
    ridge: float
    least_share: float

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return GMMTrainer(images, validation, self, device)


class PatchTrainer(Trainer):
    """The base of the Gaussian and the mixture trainers: patch sampling, and validation by log-likelihood."""

    unit = "nats a patch"
    mixture: Mixture

    def __init__(self, images: Images, validation: Images, size: int, device: str) -> None:
        self.size = size
        self.device = "cpu" if device.startswith("mps") else device  # the moments need float64, which MPS lacks
        self.crops = CropSampler(images, size)
        validation_patches = CropSampler(validation, size).sample_seeded_crops(
            VALIDATION_PATCH_COUNT, size, np.random.default_rng(0)
        )
        self.validation_patches = compute_dct_coefficients(validation_patches).to(self.device)

    def sample_patches(self, count: int, rng: np.random.Generator) -> Iterator[Tensor]:
        """Yield the DCT coefficients of `count` random patches, in batches of at most `PATCHES_PER_BATCH`."""
        for offset in range(0, count, PATCHES_PER_BATCH):
            yield compute_dct_coefficients(
                self.crops.sample_seeded_crops(min(PATCHES_PER_BATCH, count - offset), self.size, rng)
            ).to(self.device)

    def compute_validation_metric(self) -> float:
        return float(Posterior(self.mixture).log_joint(self.validation_patches).logsumexp(1).mean())

    def get_weights(self) -> dict[str, Tensor]:
        return vars(self.mixture)

    def load_checkpoint_state(self, state: dict[str, Tensor]) -> None:
        self.mixture = Mixture(**state).cast_like(self.validation_patches)


class GMMTrainer(PatchTrainer):
    kind = "gmm"

    def __init__(self, images: Images, validation: Images, recipe: GMMRecipe, device: str) -> None:
        super().__init__(images, validation, recipe.patch, device)
        self.recipe = recipe

    def run_step(self, index: int, rng: np.random.Generator) -> None:
        recipe = self.recipe
        first_count, last_count = recipe.patches
        progress = index / max(recipe.steps - 1, 1)
        count = round(
            first_count * (last_count / first_count) ** (progress**3)
        )  # the cube keeps most steps small and fast
        if index == 0:
            x = next(self.sample_patches(count, rng))
            # Components have zero mean, so the features omit a patch's sign and hold its contrast on a log scale.
            # At 0.3, the contrast feature has about the same range as the shape features, which have unit norm.
            norms = x.norm(dim=1, keepdim=True) + 1e-2
            features = torch.cat([x.abs() / norms, 0.3 * norms.log()], 1)
            statistics = compute_kmeans_statistics(x, features, recipe.components, int(rng.integers(2**31)))
        else:
            statistics = run_expectation_step(self.mixture, self.sample_patches(count, rng))
        self.mixture = statistics.run_maximization_step(recipe.ridge, True, self.validation_patches)
        if index < REINITIALIZATION_FRACTION * recipe.steps:
            self.mixture = reinitialize_small_components(self.mixture, recipe.least_share / recipe.components, rng)
