"""Projected gradient ascent on the log prior (Dave, Vadathya and Mitra 2017)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.adapters.score import compute_score
from priors.base import Prior
from solvers.base import Step
from solvers.problem import Problem
from solvers.schedule import AnnealedSolver

SECOND_MOMENT_RATE = 0.3
"""The update rate of the moving average of a pixel's squared step: about one cycle of RIDE's four scan directions."""


@dataclass(frozen=True, kw_only=True)
class ProjectedGradient(AnnealedSolver):
    """A gradient step of the decaying size σₖ², with heavy-ball momentum, and then a data step:

    z    = xₖ + strength σₖ² ∇log p(xₖ) + momentum (xₖ − xₖ₋₁)
    xₖ₊₁ = argmin f(Ax) + ρₖ/2 ‖x − z‖²
    """

    momentum: float
    """The heavy-ball factor."""
    average: float
    """The estimate is the mean of the iterates over this final fraction of the iterations."""
    trust: float | None
    """RMS step clipping: the root-mean-square step of a pixel is limited to about this times σₖ."""
    clip: bool
    """Whether the iterates are clipped to [0, 1]."""

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        previous = mean = x
        second_moment = torch.zeros_like(x)
        schedule = self.build_schedule(problem, prior)
        averaging_start = round((1 - self.average) * len(schedule.sigmas))
        data_step = problem.make_data_step()
        for index, (sigma, rho) in enumerate(zip(schedule.sigmas, schedule.rhos, strict=True)):
            step = sigma**2 * compute_score(prior, x, sigma * problem.strength**0.5) * problem.strength
            if self.trust:
                second_moment = torch.lerp(second_moment, step.square(), max(1 / (index + 1), SECOND_MOMENT_RATE))
                step = step * (1 + second_moment / (self.trust * sigma) ** 2).rsqrt()
            z = x + step + self.momentum * (x - previous)
            previous = x
            x = problem.project_onto_bounds(data_step(z, rho))
            if self.clip:
                x = x.clamp(0, 1)
            mean = torch.lerp(mean, x, 1 / max(index + 1 - averaging_start, 1))
            yield Step(mean, {"level": sigma})
