"""Training of the Gaussian denoiser: Muon on the inner convolutions, Adam on the other parameters."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from priors.cnn.model import Block, UNet
from priors.errors import InputError
from priors.numerics.processor import select_training_dtype
from priors.training import augmentation
from priors.training.crops import CropSampler, Images
from priors.training.cuda import GraphedFunction
from priors.training.graphics import render_graphic
from priors.training.muon import build_muon
from priors.training.randomness import RandomSource
from priors.training.trainer import DescentRecipe, GradientTrainer, Trainer, load_initial_weights
from priors.training.weights import get_initial_weights_path

ADAM_BETAS = (0.9, 0.99)
"""The second moment decays faster than by default, since the crop size changes and runs are short."""
VALIDATION_CROP_COUNT, VALIDATION_SIGMA = 96, 25 / 255
SIGMA_TABLE_LENGTH = 4096
ITERATE_PREFIX = "rehearsed."
"""Of the tensor names of the iterate-trained network."""


@dataclass
class Architecture:
    """The arguments of `UNet`."""

    widths: list[int]
    hidden: list[int]
    blocks: int
    channels: int = 1
    rehearsed: bool = False


@dataclass(kw_only=True)
class CNNRecipe(DescentRecipe):
    """The hyperparameters of the Gaussian denoiser."""

    model: Architecture
    weight_decay: float
    gain: list[float]
    """The range of a random factor on each crop."""
    quantiles: list[float]
    sigma_255: list[float]
    """The values of 255 * sigma at `quantiles` of its distribution. Between them, log(sigma) is linear."""
    shrink: list[float] = field(default_factory=lambda: [1.0])
    """Scale factors. Each image is used once at each of them."""
    drawings: float = 0.0
    """The number of synthetic images, relative to that of the rescaled images."""
    recoloured: float = 0.0
    """The probability of color jitter for a crop."""
    darkened: float = 0.0
    """The probability that a crop becomes an object, or point sources, on a black background."""
    uneven: float = 0.0
    """The probability that a step uses sigma maps, which vary between pixels and channels."""
    intensity_jitter: float = 0.0
    """The probability that a crop gets a random contrast and offset."""
    grayscale_fraction: float = 0.0
    """The probability that a color network gets a crop as the prior passes grayscale: three equal noisy channels."""
    store_float16: bool = False
    """Whether the weights file stores the Gaussian denoiser in float16."""

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return CNNTrainer(images, validation, self, device)


class CNNTrainer(GradientTrainer):
    """Minimizes the sigma-weighted squared error of the denoiser.

    Crops, augmentation and noise are generated on the device. On a CUDA device the residual blocks are compiled, and
    a whole step, from sampling to the parameter update, is replayed as one CUDA graph.
    """

    kind = "cnn"
    unit = "dB at sigma 25/255"
    recipe: CNNRecipe
    model: UNet

    def __init__(self, images: Images, validation: Images, recipe: CNNRecipe, device: str) -> None:
        self.source = RandomSource(device)
        self.is_cuda = self.source.device.type == "cuda"
        network = _build_network(recipe).to(device)
        if self.is_cuda and find_spec("triton"):
            for module in network.body.modules():
                if isinstance(module, Block):
                    module.compile(dynamic=False)
        size, channels = max(recipe.patch), network.channels
        rng = np.random.default_rng(0)
        training_images = augmentation.rescale_images(images, recipe.shrink)
        training_images += [render_graphic(channels, rng) for _ in range(round(recipe.drawings * len(training_images)))]
        crops = CropSampler(training_images, size, channels, device)
        super().__init__(network, _build_optimizers(network, recipe, self.is_cuda), crops, recipe)
        self.validation_sampler = CropSampler(validation, size, channels)
        self.compute_dtype = select_training_dtype(self.source.device)
        quantiles = (np.arange(SIGMA_TABLE_LENGTH) + 0.5) / SIGMA_TABLE_LENGTH
        sigmas = np.exp(np.interp(quantiles, recipe.quantiles, np.log(recipe.sigma_255))) / 255
        self.sigma_table = torch.tensor(sigmas, dtype=torch.float32, device=device)
        self._updates: dict[tuple[int, int, bool], Callable[[], None]] = {}

    def train_on_batch(self, count: int, size: int, rng: np.random.Generator) -> None:
        variant = (count, size, rng.random() < self.recipe.uneven)
        if variant not in self._updates:
            update = partial(self._run_update, *variant)
            self._updates[variant] = GraphedFunction(update, self.source.generator) if self.is_cuda else update
        self.source.seed_from(rng)
        self._updates[variant]()

    def sample_clean_batch(self, crops: CropSampler, count: int, size: int, rng: np.random.Generator) -> Tensor:
        """Return `(count, channels, size, size)` augmented crops on the training device, determined by `rng`."""
        self.source.seed_from(rng)
        return self._augment_batch(crops.sample_seeded_crops(count, size, rng).to(self.source.device))

    def _augment_batch(self, crops: Tensor) -> Tensor:
        for augment, probability in (
            (augmentation.jitter_colors, self.recipe.recoloured),
            (augmentation.add_dark_background, self.recipe.darkened),
            (augmentation.jitter_intensity, self.recipe.intensity_jitter),
        ):
            if probability:
                crops = augment(crops, probability, self.source)
        return crops * self.source.sample_uniform((len(crops), 1, 1, 1), *self.recipe.gain)

    def _sample_sigmas(self, count: int) -> Tensor:
        """Return `(count, 1, 1, 1)` sigmas, stratified so that every batch covers the whole distribution."""
        strata = torch.arange(count, device=self.source.device) * SIGMA_TABLE_LENGTH
        indices = (strata + self.source.sample_indices((count,), SIGMA_TABLE_LENGTH)) // count
        return self.sigma_table[indices].view(count, 1, 1, 1)

    def _run_update(self, count: int, size: int, has_sigma_map: bool) -> None:
        clean = self._augment_batch(self.crops.sample_crops(count, size, self.source))
        sigma = self._sample_sigmas(count)
        if has_sigma_map:
            sigma = sigma * augmentation.sample_sigma_factors(clean.shape, self.source)
        noise = sigma * self.source.sample_normal(clean.shape)
        if self.recipe.grayscale_fraction:
            # The inputs and the output of `denoise_as_rgb`.
            is_grayscale = self.source.sample_bernoulli((count, 1, 1, 1), self.recipe.grayscale_fraction)
            clean = torch.where(is_grayscale, augmentation.compute_luma(clean), clean)
            noise = torch.where(is_grayscale, noise[:, :1], noise)
            sigma = torch.where(is_grayscale, 3**0.5 * sigma[:, :1], sigma)
        error = self.model(clean + noise, sigma, self.compute_dtype) - clean
        if self.recipe.grayscale_fraction:
            error = torch.where(is_grayscale, error.mean(1, keepdim=True), error)
        # With this weight, one decibel contributes equally at every sigma.
        self.minimize_loss((error.square() / estimate_denoising_mse(sigma, clean.shape[1])).mean())

    @torch.no_grad()
    def compute_validation_metric(self) -> float:
        rng = np.random.default_rng(0)
        clean = self.validation_sampler.sample_seeded_crops(VALIDATION_CROP_COUNT, max(self.recipe.patch), rng).to(
            self.source.device
        )
        noise = torch.from_numpy(rng.standard_normal(clean.shape, np.float32)).to(clean)
        sigma = clean.new_full((len(clean), 1, 1, 1), VALIDATION_SIGMA)
        with torch.compiler.set_stance("force_eager"):
            error = self.model(clean + sigma * noise, sigma) - clean
        return float(-10 * error.square().mean().log10())

    def get_weights(self) -> dict[str, Tensor]:
        return {
            name: value.half() if self.recipe.store_float16 and not name.startswith(ITERATE_PREFIX) else value
            for name, value in super().get_weights().items()
        }


def _build_network(recipe: CNNRecipe) -> UNet:
    """Return the network of `recipe` with its initial weights, or raise InputError if the recipe does not fit it."""
    network = UNet(**asdict(recipe.model))
    if any(size % network.multiple for size in recipe.patch):
        raise InputError(f"train.patch={recipe.patch} must hold multiples of {network.multiple}")
    for name in ("recoloured", "grayscale_fraction"):
        if getattr(recipe, name) and network.channels == 1:
            raise InputError(f"train.{name}={getattr(recipe, name)} has no effect on grayscale images; set it to 0")
    if recipe.start:
        path = get_initial_weights_path(recipe.start, CNNTrainer.kind, network.channels == 3)
        load_initial_weights(network, path, CNNTrainer.kind, recipe.model, "rehearsed", ["rehearsed"])
    return network


def _build_optimizers(network: UNet, recipe: CNNRecipe, is_cuda: bool) -> list[torch.optim.Optimizer]:
    parameters = list(network.named_parameters())
    inner_weights = [value for name, value in parameters if "body" in name and name.endswith("weight")]
    outer_weights = [value for name, value in parameters if "body" not in name]
    biases = [value for name, value in parameters if name.endswith("bias")]
    build_adam = partial(torch.optim.Adam, betas=ADAM_BETAS, fused=is_cuda, capturable=is_cuda)
    return [
        build_muon(inner_weights, recipe.learning_rate, recipe.weight_decay),
        build_adam(outer_weights, recipe.learning_rate / 2),
        build_adam(biases, 2 * recipe.learning_rate),
    ]


def estimate_denoising_mse(sigma: Tensor, channels: int) -> Tensor:
    """Return the typical MSE of a denoised photograph: sigma² for weak noise, growing as √sigma above 0.03."""
    luminance_sigma = sigma / channels**0.5
    return luminance_sigma**2 / (1 + (luminance_sigma / 0.03) ** 1.5)
