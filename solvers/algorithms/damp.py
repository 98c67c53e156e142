"""Denoising-based approximate message passing (Metzler, Maleki and Baraniuk 2016)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.base import Prior
from priors.numerics.batches import broadcast_per_image, compute_squared_norms
from solvers.algorithms.message_passing import MessagePassingSolver, compute_normalized_residual
from solvers.base import Step
from solvers.operator import count_measurements, fit_constant_image
from solvers.problem import Problem


@dataclass(frozen=True, kw_only=True)
class DAMP(MessagePassingSolver):
    """For m measurements of n pixels through i.i.d. Gaussian entries, with columns of squared norm c:

        σ² = ‖z‖² / (m c)
        r  = x + Aᵀz / c
        x  = denoise(r, σ)
        z  = y − Ax + z divergence(r) n / m

    The last term is the Onsager correction. `noise` in the history is σ.
    """

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        op = problem.op
        measurement_count = count_measurements(op, problem.y)
        rate = measurement_count / x[0].numel()
        column_energy = op.gain**2 * min(rate, 1)
        x = fit_constant_image(op, problem.y)[0]
        z = compute_normalized_residual(problem, x)
        for iteration in range(self.get_max_iterations(problem, prior)):
            noise_std = (compute_squared_norms(z) / (measurement_count * column_energy)).sqrt()
            r = x + op.adjoint(z) / column_energy
            denoised = self.apply_denoiser(problem, prior, r, noise_std)
            divergence = self.estimate_divergence(problem, prior, r, denoised, noise_std, iteration)
            onsager = z * broadcast_per_image(divergence, z) / rate
            damping = self.damping if iteration else 0.0
            x = torch.lerp(denoised, x, damping)
            z = torch.lerp(compute_normalized_residual(problem, denoised) + onsager, z, damping)
            yield Step(denoised, {"noise": noise_std, "divergence": divergence})
