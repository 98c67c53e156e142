"""Maximum-likelihood training of RIDE on dequantized crops: Muon on the LSTM's matrices, Adam on the rest."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor

from priors.errors import InputError
from priors.ride.model import Ride, extract_causal_contexts
from priors.ride.smoothing import MAX_SIGMA, MIN_SIGMA, build_model_at_sigma
from priors.training.crops import CropSampler, Images
from priors.training.muon import build_muon
from priors.training.trainer import DescentRecipe, DescentTrainer, Trainer, load_initial_weights
from priors.training.weights import get_initial_weights_path

WHITENING_WINDOW_COUNT = 200_000
VALIDATION_CROP_COUNT = 200
VALIDATION_SIGMA = 10 / 255
"""Near the middle of the trained range of log sigma."""
KNOT_COUNT = 4
"""A cubic curve: the parameters for weak, moderate and strong noise can differ, and every step trains all knots."""


@dataclass
class Architecture:
    """The arguments of `Ride`."""

    units: int
    layers: int
    cell: str
    components: int
    scales: int
    features: int
    knots: int = 0


@dataclass(kw_only=True)
class RideRecipe(DescentRecipe):
    model: Architecture
    muon_rate: float = 0.0
    """Muon's learning rate for the LSTM's matrices. At zero, Adam trains them too."""
    weight_decay: float = 0.0
    """Muon's weight decay. Without it the matrices grow, and the score of a large image diverges."""
    noisy: float = 0.0
    """The fraction of the steps that train the model of noisy images."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.noisy <= 1:
            raise InputError(f"train.noisy must be a fraction from 0 to 1, not {self.noisy}")
        self.model.knots = KNOT_COUNT if self.noisy else 0

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return RideTrainer(images, validation, self, device)


def dequantize_images(x: Tensor, rng: np.random.Generator) -> Tensor:
    """Return `(byte + uniform) / 256`. A density that is fitted to the discrete values would collapse onto them."""
    return (255 * x + torch.from_numpy(rng.random(x.shape, np.float32))) / 256


class RideTrainer(DescentTrainer):
    kind = "ride"
    unit = "bit/px"
    model: Ride
    recipe: RideRecipe

    def __init__(self, images: Images, validation: Images, recipe: RideRecipe, device: str) -> None:
        size = max(recipe.patch)
        rng = np.random.default_rng(0)
        crops = CropSampler(images, max(size, 5))
        model = Ride(**asdict(recipe.model))
        if recipe.start:
            initial_path = get_initial_weights_path(recipe.start, self.kind, colour=False)
            load_initial_weights(
                model, initial_path, self.kind, recipe.model, "knots", [f"knots.{k}" for k in range(KNOT_COUNT)]
            )
        else:
            windows = dequantize_images(crops.sample_seeded_crops(WHITENING_WINDOW_COUNT, 5, rng), rng)[:, 0]
            # The center of a 5x5 window has a complete context.
            model.fit_whitening(extract_causal_contexts(windows)[:, 2, 2], windows[:, 2, 2])
        parameters = dict(model.to(device).named_parameters())
        optimizers: list[torch.optim.Optimizer] = []
        if recipe.muon_rate:
            matrices = [parameters.pop(name) for name in list(parameters) if name.endswith(".weight")]
            optimizers.append(build_muon(matrices, recipe.muon_rate, recipe.weight_decay))
        optimizers.append(torch.optim.Adam(parameters.values(), recipe.learning_rate, betas=(0.9, 0.99)))
        super().__init__(model, optimizers, crops, recipe)
        self.device = device
        validation_crops = CropSampler(validation, size).sample_seeded_crops(VALIDATION_CROP_COUNT, size, rng)
        self.validation_crops = dequantize_images(validation_crops, rng)[:, 0].to(device)

    def _compute_noisy_log_likelihood(self, x: Tensor, sigma: float, rng: np.random.Generator) -> Tensor:
        y = x + sigma * torch.from_numpy(rng.standard_normal(x.shape, np.float32)).to(x)
        return build_model_at_sigma(self.model, sigma).log_likelihood(y)

    def compute_loss(self, crops: Tensor, rng: np.random.Generator) -> Tensor:
        if not self.recipe.noisy or rng.random() >= self.recipe.noisy:
            return -self.model.log_likelihood(dequantize_images(crops, rng)[:, 0].to(self.device)).mean()
        sigma = math.exp(rng.uniform(math.log(MIN_SIGMA), math.log(MAX_SIGMA)))
        return -self._compute_noisy_log_likelihood(crops[:, 0].to(self.device), sigma, rng).mean()

    @torch.no_grad()
    def compute_validation_metric(self) -> float:
        """Return the log-likelihood in bits per pixel of clean and noisy images, weighted as in training."""
        batches = self.validation_crops.split(20)
        nats = torch.cat([self.model.log_likelihood(x) for x in batches]).mean()
        if self.recipe.noisy:
            rng = np.random.default_rng(0)
            noisy_nats = torch.cat(
                [self._compute_noisy_log_likelihood(x, VALIDATION_SIGMA, rng) for x in batches]
            ).mean()
            nats = nats.lerp(noisy_nats, self.recipe.noisy)
        return float(nats) / math.log(2)
