"""On-policy training (DAgger; Ross, Gordon and Bagnell 2011) of a denoiser on ADMM's iterates for random problems.

The error of an iterate is not white noise: it has ringing, or fills a gap. Each denoiser output is compared with the
ground truth, and the solve continues from that output, so the network is trained on the states that it causes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pnp.operators import Operator
from pnp.operators.initial_estimate import compute_initial_estimate
from pnp.training.problem_sampler import MIN_PROBLEM_SIZE, sample_solver, sample_task, simulate_problem
from priors.adapters.dihedral import (
    DIHEDRAL_COUNT,
    apply_dihedral_transform,
    get_next_transform_index,
    wrap_with_dihedral_ensemble,
)
from priors.adapters.tiling import wrap_with_padding
from priors.base import Prior, Sigma
from priors.cnn.iterate_state import IterateState
from priors.cnn.model import UNet
from priors.cnn.train import ITERATE_PREFIX, CNNRecipe, CNNTrainer, estimate_denoising_mse
from priors.errors import InputError
from priors.training.crops import CropSampler, Images
from priors.training.trainer import Trainer
from solvers.operator import get_known_pixels

IMAGES_PER_SOLVE = 5
"""With more, too many samples of a batch would share one operator."""
SAMPLES_PER_IMAGE = 7
"""About half of a solve's iterations. Solving then takes as long as the gradient steps."""
REPLAY_BUFFER_SIZE = 1000
"""With this many samples, a batch mixes about twenty solves."""
MSE_FLOOR = 3e-5
"""A PSNR of 45 dB, above which an improvement counts little."""
VALIDATION_SOLVE_COUNT = 24


@dataclass(kw_only=True)
class IterateTrainingRecipe(CNNRecipe):
    """The hyperparameters of the Gaussian denoiser and of the iterate-trained network."""

    rehearsal: float = 0.0
    """The probability that a step updates the iterate-trained network instead of the Gaussian denoiser."""
    problems: list[dict[str, Any]] = field(default_factory=list)
    """Task settings with a sampling `weight`. One value is sampled from each list."""
    rewind: float = 0.0
    """The weight of the initial parameters in the stored iterate-trained network (WiSE-FT; Wortsman et al. 2022)."""
    keep_twin: bool = False
    """Whether the initial weights' iterate-trained network is stored even if no step updates it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, fraction in (("rehearsal", self.rehearsal), ("rewind", self.rewind)):
            if not 0 <= fraction <= 1:
                raise InputError(f"train.{name} must be from 0 to 1, not {fraction}")
        if self.keep_twin and not self.model.rehearsed:
            raise InputError(f"train.keep_twin needs a train.start with an iterate-trained network, not {self.start!r}")
        if self.rewind and not (self.start and self.rehearsal):
            raise InputError(
                f"train.rewind={self.rewind} needs a train.start and train.rehearsal above 0; "
                f"they are {self.start!r} and {self.rehearsal}"
            )
        self.model.rehearsed = self.rehearsal > 0 or self.keep_twin

    def build_trainer(self, images: Images, validation: Images, device: str) -> Trainer:
        return (IterateTrainer if self.rehearsal else CNNTrainer)(images, validation, self, device)


class TrainingSample(NamedTuple):
    """The network's inputs in one iteration, and its target. `image_mask` excludes the domain's padding."""

    x: Tensor
    state_planes: Tensor
    ground_truth: Tensor
    image_mask: Tensor
    sigma: Tensor


class IterateTrainer(CNNTrainer):
    """Alternates randomly between steps of the Gaussian denoiser and steps of the iterate-trained network."""

    unit = "dB after a solve"
    recipe: IterateTrainingRecipe

    def __init__(self, images: Images, validation: Images, recipe: IterateTrainingRecipe, device: str) -> None:
        super().__init__(images, validation, recipe, device)
        assert self.model.rehearsed
        self.iterate_network = self.model.rehearsed
        parameters = self.iterate_network.state_dict(prefix=ITERATE_PREFIX)
        self.initial_parameters = {name: value.clone() for name, value in parameters.items()}
        self.replay_buffer: list[TrainingSample] = []

    def run_step(self, index: int, rng: np.random.Generator) -> None:
        if index % self.recipe.checkpoint_every == 0:
            self.replay_buffer = []  # a checkpoint does not store the buffer
        super().run_step(index, rng)

    def train_on_batch(self, count: int, size: int, rng: np.random.Generator) -> None:
        if rng.random() < self.recipe.rehearsal:
            self.minimize_loss(self._compute_iterate_loss(self._sample_replay_batch(rng)))
        else:
            super().train_on_batch(count, size, rng)

    def compute_validation_metric(self) -> float:
        errors = []
        for rng in np.random.default_rng(0).spawn(VALIDATION_SOLVE_COUNT):
            op, ground_truth, denoiser = self._solve_random_problem(self.validation_sampler, rng)
            errors.append(op.crop(denoiser.output - ground_truth).square().mean((1, 2, 3)))
        return float(-10 * (torch.cat(errors) + MSE_FLOOR).log10().mean())

    def get_weights(self) -> dict[str, Tensor]:
        weights = super().get_weights()
        return weights | {
            name: weights[name].lerp(initial, self.recipe.rewind) for name, initial in self.initial_parameters.items()
        }

    def _compute_iterate_loss(self, batch: TrainingSample) -> Tensor:
        output = self.iterate_network(batch.x, batch.sigma, self.compute_dtype, batch.state_planes)
        errors = ((output - batch.ground_truth).square() * batch.image_mask).mean((1, 2, 3), keepdim=True)
        # With the logarithm, one decibel contributes equally in every task. The offsets limit the weight of flat crops.
        return (errors + MSE_FLOOR + estimate_denoising_mse(batch.sigma, output.shape[1]) / 6).log().mean()

    def _sample_replay_batch(self, rng: np.random.Generator) -> TrainingSample:
        """Refill the replay buffer, remove random samples from it, and return them stacked."""
        count = max(self.recipe.batch_pixels // MIN_PROBLEM_SIZE**2, 1)
        while len(self.replay_buffer) < max(min(REPLAY_BUFFER_SIZE, count * self.recipe.steps), count):
            self.replay_buffer += self._generate_samples(rng)
        samples = [self.replay_buffer.pop(rng.integers(len(self.replay_buffer))) for _ in range(count)]
        return TrainingSample(*map(torch.stack, zip(*samples, strict=True)))

    def _generate_samples(self, rng: np.random.Generator) -> Iterator[TrainingSample]:
        """Yield random windows of random iterations of one solve, for each of its images."""
        op, ground_truth, denoiser = self._solve_random_problem(self.crops, rng)
        image_mask = torch.zeros_like(ground_truth[0, :1])
        op.crop(image_mask).fill_(1)
        for index, _ in product(range(IMAGES_PER_SOLVE), range(SAMPLES_PER_IMAGE)):
            x, state_planes, sigma = denoiser.inputs[rng.integers(len(denoiser.inputs))]
            top, left = (rng.integers(length - MIN_PROBLEM_SIZE + 1) for length in op.domain)
            window = (..., slice(top, top + MIN_PROBLEM_SIZE), slice(left, left + MIN_PROBLEM_SIZE))
            transform_index = int(rng.integers(DIHEDRAL_COUNT))
            windows = [
                apply_dihedral_transform(planes[window], transform_index).clone()
                for planes in (x[index], state_planes[index], ground_truth[index], image_mask)
            ]
            yield TrainingSample._make([*windows, sigma[0]])

    @torch.no_grad()
    def _solve_random_problem(
        self, crops: CropSampler, rng: np.random.Generator
    ) -> tuple[Operator, Tensor, RecordingDenoiser]:
        """Return the operator, the ground truth, and the denoiser with its record of the solve."""
        op, sigma = sample_task(self.recipe.problems, rng)
        ground_truth = self._sample_ground_truth(crops, op, rng)
        problem = simulate_problem(ground_truth, op, sigma, rng)
        state = IterateState(problem.image_noise, get_known_pixels(op, ground_truth))
        denoiser = RecordingDenoiser(self.iterate_network, state, self.compute_dtype)
        solver = sample_solver(problem, op.kind, denoiser, rng)
        for _ in solver.iterate(problem, denoiser, compute_initial_estimate(op, problem.y)):
            denoiser.advance()
        return op, ground_truth, denoiser

    def _sample_ground_truth(self, crops: CropSampler, op: Operator, rng: np.random.Generator) -> Tensor:
        """Return augmented crops with the shape of the operator's domain, mirrored where that is larger."""
        size = min(max(op.domain), max(self.recipe.patch))
        batch = self.sample_clean_batch(crops, IMAGES_PER_SOLVE, size, rng).cpu().numpy()
        margins = [(0, 0), (0, 0), *((0, max(length - size, 0)) for length in op.domain)]
        padded = np.pad(batch, margins, "symmetric")[..., : op.domain[0], : op.domain[1]]
        return torch.from_numpy(padded).to(self.source.device)


class RecordingDenoiser(Prior):
    """Applies the network that is being trained to a whole batch, and records all `inputs` and the last `output`."""

    def __init__(self, network: UNet, state: IterateState, compute_dtype: torch.dtype) -> None:
        self.apply_network = wrap_with_padding(
            lambda x, sigma, state_planes: network(x, sigma, compute_dtype, state_planes), network.multiple
        )
        self.state = state
        self.transform_index = 0
        self.inputs: list[tuple[Tensor, Tensor, Tensor]] = []

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        sigma = x.new_zeros(1, 1, 1, 1) + sigma
        state_planes = self.state.compute_planes(x, sigma)
        apply_transformed = wrap_with_dihedral_ensemble(self.apply_network, [self.transform_index])
        self.output = apply_transformed(x, sigma, state_planes).contiguous()
        self.inputs.append((x, state_planes, sigma))
        self.state.record_iteration(x, self.output)
        return self.output

    def advance(self) -> None:
        self.state.advance()
        self.transform_index = get_next_transform_index(self.transform_index)
