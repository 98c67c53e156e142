"""The closed-form fit of the Gaussian patch prior: the sample covariance."""

from dataclasses import dataclass

import numpy as np

from priors.gmm.mixture import Mixture
from priors.gmm.train import PatchTrainer
from priors.training.crops import Images
from priors.training.trainer import Recipe, Trainer


@dataclass(kw_only=True)
class GaussianRecipe(Recipe):
    """The sample covariance of `patches` patches of side `patch`, with `ridge` added to every variance."""

    patch: int
    patches: int
    ridge: float

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return GaussianTrainer(images, validation, self, device)


class GaussianTrainer(PatchTrainer):
    kind = "gaussian"

    def __init__(self, images: Images, validation: Images, recipe: GaussianRecipe, device: str) -> None:
        super().__init__(images, validation, recipe.patch, device)
        self.recipe = recipe

    def run_step(self, index: int, rng: np.random.Generator) -> None:
        size = self.validation_patches.shape[1]
        covariance = self.validation_patches.new_zeros(size, size).double()
        for x in self.sample_patches(self.recipe.patches, rng):
            covariance += x.double().T @ x.double() / self.recipe.patches
        proportion = self.validation_patches.new_ones(1)
        mean = self.validation_patches.new_zeros(1, size)
        self.mixture = Mixture.from_covariances(proportion, mean, covariance[None], self.recipe.ridge)
