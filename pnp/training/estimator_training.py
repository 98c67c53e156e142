"""The recipes and the losses of the noise network and of the outlier network."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pnp.config.data import open_dataset
from pnp.estimation.features import normalize_range
from pnp.estimation.noise_network import (
    QUANTILES,
    SIGMA_FLOOR,
    NoiseNetwork,
    build_band_averages,
    compute_knot_weights,
    to_opponent_channels,
)
from pnp.estimation.outlier_network import CANDIDATE_FRACTION, OutlierCandidates, OutlierNetwork
from pnp.estimation.outliers import MAX_PASS_COUNT
from pnp.training.noise_simulator import NoiseSimulator, add_impulses
from pnp.training.scenes import SIZE, Generator, SceneSampler
from priors.errors import InputError
from priors.numerics.spectral import dct2
from priors.training.crops import Images
from priors.training.muon import build_muon
from priors.training.trainer import DescentRecipe, GradientTrainer, Trainer
from priors.training.weights import read_weights

VALIDATION_BATCH_COUNT = 20
VALIDATION_SCENE_COUNT = 100
MAX_LABEL = 4.0
"""Without it, the label of an image that rounding made constant would be infinite."""


@dataclass(kw_only=True)
class EstimatorRecipe(DescentRecipe):
    """The hyperparameters of either estimator."""

    network: str
    """`noise` or `outliers`."""
    synthetic_scenes: int
    real_pairs: str | None

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        if device != "cpu":
            raise InputError(f"an estimator trains on the CPU, where its simulator runs; omit device={device}")
        return (NoiseTrainer if self.network == "noise" else OutlierTrainer)(self, images, validation)


def _load_real_pairs(name: str | None) -> Images:
    """Return each reference of the data set `name` with its noisy photograph, as an `(H, W, 6)` array."""
    loaders = open_dataset({"name": name, "colour": True}).sample_loaders.values() if name else ()
    return [np.concatenate([sample.image, sample.measurements], 2) for sample in (load() for load in loaders)]


class EstimatorTrainer(GradientTrainer):
    """Muon on simulated pairs. The validation metric is the negative loss on pairs from the validation images."""

    unit = "negative loss"

    def __init__(self, network: nn.Module, recipe: EstimatorRecipe, images: Images, validation: Images) -> None:
        rng = np.random.default_rng(torch.initial_seed())
        scenes = SceneSampler(images, recipe.synthetic_scenes, rng)
        self.simulator = NoiseSimulator(scenes, _load_real_pairs(recipe.real_pairs), SIZE)
        validation_scenes = SceneSampler(validation, min(VALIDATION_SCENE_COUNT, recipe.synthetic_scenes), rng)
        self.validation_simulator = NoiseSimulator(validation_scenes, [], SIZE)
        if recipe.start:
            network.load_state_dict(read_weights(recipe.start, self.kind).tensors)
        self.matrices = [weight for weight in network.parameters() if weight.ndim > 1]
        # Muon takes matrices, so it is given views of the convolution kernels.
        self.views = [weight.detach().view(len(weight), -1) for weight in self.matrices]
        biases = [bias for bias in network.parameters() if bias.ndim == 1]
        optimizers = [
            build_muon(self.views, recipe.learning_rate, 0.02),
            torch.optim.Adam(biases, recipe.learning_rate),
        ]
        optimizers[0].register_step_pre_hook(self._share_gradients)
        super().__init__(network, optimizers, scenes.photos, recipe)

    def _share_gradients(self, *_: object) -> None:
        for view, weight in zip(self.views, self.matrices, strict=True):
            view.grad = None if weight.grad is None else weight.grad.reshape(view.shape)

    @abstractmethod
    def compute_loss(self, simulator: NoiseSimulator, count: int, size: int, rng: Generator) -> Tensor:
        """Return the loss on about as many pixels as `count` pairs of side `size` have."""

    def train_on_batch(self, count: int, size: int, rng: Generator) -> None:
        self.minimize_loss(self.compute_loss(self.simulator, count, size, rng))

    @torch.no_grad()
    def compute_validation_metric(self) -> float:
        rng = np.random.default_rng(0)
        size = self.recipe.patch[-1]
        count = max(1, self.recipe.batch_pixels // size**2)
        losses = [self.compute_loss(self.validation_simulator, count, size, rng) for _ in range(VALIDATION_BATCH_COUNT)]
        return -float(torch.stack(losses).mean())


class NoiseTrainer(EstimatorTrainer):
    """Quantile regression of the band sigmas. The labels are measured on noisy − clean, so they hold for any noise."""

    kind = "noise estimator"

    def __init__(self, recipe: EstimatorRecipe, images: Images, validation: Images) -> None:
        super().__init__(NoiseNetwork(), recipe, images, validation)

    def compute_loss(self, simulator: NoiseSimulator, count: int, size: int, rng: Generator) -> Tensor:
        """Give half of the pixels to smaller images of a random size, so that the confidence follows the size."""
        small_size = 8 * int(rng.integers(2, max(size // 12, 2) + 1))
        small_count = min(count * size**2 // small_size**2 // 2, 2 * count)
        losses = [
            self._compute_image_losses(simulator, *shape, rng)
            for shape in ((count // 2 + 1, size), (small_count, small_size))
        ]
        return torch.stack([loss.mean() for loss in losses]).mean()

    def _compute_image_losses(self, simulator: NoiseSimulator, count: int, size: int, rng: Generator) -> Tensor:
        pairs = [simulator.sample_pair(size, int(rng.choice([1, 3])), rng) for _ in range(count)]
        clean, noisy = (
            torch.stack([image.expand(3, -1, -1) for image in images]) for images in zip(*pairs, strict=True)
        )
        output = self.model(noisy)
        noise = to_opponent_channels(noisy - clean) / output.scale.view(-1, 1, 1, 1).clamp(min=1e-12)
        powers = dct2(noise).square().flatten(2) @ build_band_averages(size).T
        labels = _encode_variance(torch.stack([powers[:, 0], powers[:, 1:].mean(1)], 1))
        errors = labels[:, None] - output.quantiles
        probabilities = torch.tensor(QUANTILES).view(-1, 1, 1)
        # Each pinball loss is divided by the standard deviation of its gradient, so that the tails train as fast.
        pinball = errors * (probabilities - (errors < 0).float()) / (probabilities * (1 - probabilities)).sqrt()
        cell_loss = (output.cell_sigmas - labels[..., None]).abs()

        weights = compute_knot_weights(normalize_range(noisy)[0].mean(1).flatten(1))
        squares = (noise[:, 0] - noise[:, 0].mean((1, 2), keepdim=True)).square().flatten(1)
        knot_variances = (weights @ squares[..., None])[..., 0] / weights.sum(2).clamp(min=1)
        log_levels = _encode_variance(knot_variances) - _encode_variance(squares.mean(1, keepdim=True))
        level_loss = ((output.log_levels - log_levels).abs() * weights.mean(2).sqrt()).mean(1)
        return pinball.mean((1, 2, 3)) + 0.2 * cell_loss.mean((1, 2, 3)) + 0.3 * level_loss


def _encode_variance(variance: Tensor) -> Tensor:
    return (variance.sqrt() + SIGMA_FLOOR).log().clamp(max=MAX_LABEL)


class OutlierTrainer(EstimatorTrainer):
    """Cross-entropy of each candidate, in images of which two fifths have impulses."""

    kind = "outlier estimator"

    def __init__(self, recipe: EstimatorRecipe, images: Images, validation: Images) -> None:
        super().__init__(OutlierNetwork(), recipe, images, validation)

    def compute_loss(self, simulator: NoiseSimulator, count: int, size: int, rng: Generator) -> Tensor:
        losses = [self.model.get_parameter("output.bias").sum() * 0]  # a constant image has no candidates
        for _ in range(count):
            _, valid = simulator.sample_pair(size, int(rng.choice([1, 1, 3])), rng)
            image = add_impulses(valid, rng) if rng.random() < 0.4 else valid
            image = _remove_strongest_impulses(image, valid, rng)
            candidates = OutlierCandidates(image)
            if len(candidates.indices):
                selection = slice(None, None, len(candidates.indices) // (size**2 // 8) + 1)
                labels = (image != valid).flatten()[candidates.indices[selection]].float()
                logits = self.model(candidates.compute_features(selection))
                # The square root keeps the few impulses of a sparse image from being outweighed by dense images.
                total = F.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
                losses.append((total + 1).sqrt() - 1)
        return torch.stack(losses).sum() / count


def _remove_strongest_impulses(image: Tensor, valid: Tensor, rng: Generator) -> Tensor:
    """Return `image` as a random later pass of `detect_impulses` sees it, if its impulses need several passes."""
    pass_count = int((image != valid).float().mean() / CANDIDATE_FRACTION) + 1
    for _ in range(rng.integers(min(pass_count, MAX_PASS_COUNT))):
        indices = OutlierCandidates(image).indices
        image = image.put(indices, valid.take(indices))
    return image
