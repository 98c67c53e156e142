"""What D-AMP and VAMP share: the requirement of random rows, the residual, and the denoiser's divergence."""

from dataclasses import dataclass

import torch
from torch import Tensor

from priors.base import Prior
from priors.numerics.batches import broadcast_per_image, compute_squared_norms, sum_per_image
from solvers.base import Solver
from solvers.operator import LinearMap, count_measurements, get_measurement_mask
from solvers.problem import Problem

MIN_SIGMA = 1e-4
"""Below this noise, the finite difference of the divergence would be lost in float32 rounding."""
PROBE_SCALE = 0.2
"""The finite-difference step relative to the noise. It is large enough to average over a denoiser's discontinuities."""
MAX_DIVERGENCE = 0.98
"""VAMP divides by 1 − divergence."""


@dataclass(frozen=True, kw_only=True)
class MessagePassingSolver(Solver):
    """With random rows, the denoiser's input is the image plus white noise whose variance the residual predicts.

    The iteration starts from a constant image, because the error of an estimate fitted to y would depend on the rows.
    """

    level: float
    """The denoiser's sigma, as a multiple of the predicted noise."""
    damping: float
    """The weight of the previous message in each update."""

    def check_operator_support(self, op: LinearMap) -> str | None:
        return None if op.incoherent else "random patterns of zero mean"

    def apply_denoiser(self, problem: Problem, prior: Prior, r: Tensor, noise_std: Tensor) -> Tensor:
        """Return the denoised `r`, given its `(batch,)` predicted noise."""
        return problem.denoise(prior, r, self.level * noise_std.clamp(min=MIN_SIGMA).squeeze())

    def estimate_divergence(
        self, problem: Problem, prior: Prior, r: Tensor, denoised: Tensor, noise_std: Tensor, iteration: int
    ) -> Tensor:
        """Return the mean of ∂denoise(r)ᵢ/∂rᵢ per image, from one random probe (Ramani, Blu and Unser 2008)."""
        probe = torch.randn(r[:1].shape, generator=problem.spawn_generator(iteration), dtype=r.dtype).to(r)
        step_size = PROBE_SCALE * noise_std.clamp(min=MIN_SIGMA)
        perturbed = self.apply_denoiser(problem, prior, r + broadcast_per_image(step_size, r) * probe, noise_std)
        divergence = sum_per_image(probe * (perturbed - denoised)) / (step_size * compute_squared_norms(probe))
        return divergence.clamp(0, MAX_DIVERGENCE)


def compute_normalized_residual(problem: Problem, x: Tensor) -> Tensor:
    """Return −∇f(Ax) divided by the mean curvature of f, so that its back-projection is unbiased.

    That is y − Ax for white noise. For other fidelities it follows Donoho and Montanari 2016.
    """
    prediction = problem.op.forward(x)
    model = problem.fidelity.approximate_at(prediction)
    residual = -model.compute_gradient(prediction)
    if model.weights is None:
        return residual
    mask = get_measurement_mask(problem.op).cast_like(residual).expand_as(residual)
    mean_weight = sum_per_image(model.weights * mask) / count_measurements(problem.op, problem.y)
    return residual * mask / broadcast_per_image(mean_weight, residual)
