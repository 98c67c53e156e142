"""The inverse problem that a solver receives, and the objective that the solvers for analysis priors share."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from priors.base import AnalysisPrior, Prior, Sigma
from priors.errors import InputError, format_qualified_name
from solvers.fidelity import DataFidelity
from solvers.linear import CG_WARM_START_ITERATIONS
from solvers.operator import DataStep, LinearMap

MIN_NOISE_STD = 1e-3
"""Penalized objectives treat less noisy data as this noisy, which keeps their systems solvable in float32."""
STREAMS_PER_SEED = 100_003
"""The number of random streams that are reserved for each seed."""


@dataclass(frozen=True)
class Problem:
    """Minimize f(Ax) + g(x) for each image of a batch, with the data fidelity f and a prior g.

    Args:
        op: the operator A.
        fidelity: f, which holds the measurements.
        strength: a factor on the weight of the prior.
        lower_bound: the minimum value of a pixel, if there is one.
        seed: the seed of all random numbers that the solver draws.
    """

    op: LinearMap
    fidelity: DataFidelity
    strength: float = 1.0
    lower_bound: float | None = None
    seed: int = 0

    @property
    def y(self) -> Tensor:
        """The measurements."""
        return self.fidelity.y

    @property
    def sigma(self) -> float:
        """The nominal standard deviation of the noise in `y`."""
        return self.fidelity.sigma

    @property
    def image_noise(self) -> float:
        """`sigma` in the units of the image."""
        return self.sigma / self.op.gain

    @cached_property
    def generator(self) -> torch.Generator:
        """The seeded CPU generator of a stochastic solver. Each solve starts it from `seed`."""
        return self.spawn_generator(STREAMS_PER_SEED - 1)

    def spawn_generator(self, stream: int) -> torch.Generator:
        """Return a new CPU generator that depends only on `seed` and the index `stream`."""
        return torch.Generator().manual_seed((self.seed * STREAMS_PER_SEED + stream) % 2**63)

    def residual(self, x: Tensor) -> Tensor:
        """Return −∇f(Ax), which is y − Ax for white Gaussian noise."""
        return -self.fidelity.compute_gradient(self.op.forward(x))

    def data_step(self, z: Tensor, rho: float) -> Tensor:
        """Return argmin f(Ax) + rho/2 ‖x − z‖²."""
        return self.fidelity.solve_prox(self.op, z, rho)

    def make_data_step(self, cg_iterations: int = CG_WARM_START_ITERATIONS) -> DataStep:
        """Return `data_step` for the iterations of one solve. An iterative one is warm-started."""
        return self.fidelity.make_data_step(self.op, cg_iterations)

    def denoise(self, prior: Prior, x: Tensor, level: Sigma) -> Tensor:
        """Return `prior.denoise(x, level × √strength)`, projected onto the bounds."""
        denoised = prior.denoise(x, level * self.strength**0.5)
        if not isinstance(denoised, Tensor) or denoised.shape != x.shape:
            name = format_qualified_name(type(prior))
            raise InputError(f"{name} must return a tensor of its input's shape {tuple(x.shape)}; run `pnp check`")
        return self.project_onto_bounds(denoised)

    def project_onto_bounds(self, x: Tensor) -> Tensor:
        """Return `x` with no pixel below `lower_bound`."""
        return x if self.lower_bound is None else x.clamp(min=self.lower_bound)


class Objective:
    """F(x) = f(Ax) + λ φ(Dx), which every solver minimizes with the same λ for an analysis prior.

    For denoising, λ is the prior's calibrated weight. Below the prior's `floor` it is proportional to the noise
    variance.

    Attributes:
        filters: D.
        penalty: φ.
        weight: λ.
    """

    def __init__(self, problem: Problem, prior: Prior, like: Tensor) -> None:
        assert isinstance(prior, AnalysisPrior)
        self.problem = problem
        self._prior = prior
        self._channel_count = like.shape[1]
        regularizer = prior.form(like)
        self.filters = regularizer.filters
        self.penalty = regularizer.penalty
        self.warm_prox = regularizer.warm_prox
        noise_std = max(problem.image_noise, MIN_NOISE_STD)
        sigma = max(noise_std, prior.floor)
        self.weight = problem.strength * (problem.op.gain * noise_std / sigma) ** 2 * self.get_denoising_weight(sigma)

    def get_denoising_weight(self, sigma: float) -> float:
        """Return the weight at which the proximal step of φ(Dx) removes noise of standard deviation `sigma`."""
        return float(self._prior.weight(sigma, self._channel_count))

    @torch.no_grad()
    def __call__(self, x: Tensor, responses: Tensor | None = None) -> Tensor:
        """Return F(x) per image, without gradients. `responses` is Dx, if it is already computed."""
        responses = self.filters.forward(x) if responses is None else responses
        data_loss = self.problem.fidelity.compute_loss(self.problem.op.forward(x))
        return data_loss + self.weight * self.penalty.value(responses)
