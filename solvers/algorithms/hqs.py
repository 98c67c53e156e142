"""Half-quadratic splitting (Geman and Yang 1995; Krishnan and Fergus 2009; Zoran and Weiss 2011)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.base import Prior
from solvers.algorithms.splitting import SplittingSolver
from solvers.base import Step
from solvers.problem import Objective, Problem
from solvers.quadratic import solve_quadratic
from solvers.schedule import Schedule


@dataclass(frozen=True, kw_only=True)
class HQS(SplittingSolver):
    """Alternating minimization under an increasing quadratic penalty. With x̄ = xₖ + momentum (xₖ − xₖ₋₁):

    With a denoiser, whose output z is the estimate:

        z    = denoise(x̄, σₖ)
        xₖ₊₁ = argmin f(Ax) + ρₖ₊₁/2 ‖x − z‖²

    With filters D and a penalty λ φ:

        w    = argmin λ φ(w) + βₖ/2 ‖w − D x̄‖²
        xₖ₊₁ = argmin f(Ax) + βₖ/2 ‖Dx − w‖²
    """

    momentum: float
    """The extrapolation factor."""
    inner: int
    """The limit of conjugate-gradient steps per iteration of the split on filters."""

    def iterate_with_denoiser(self, problem: Problem, prior: Prior, schedule: Schedule, x: Tensor) -> Iterator[Step]:
        previous = x
        data_step = problem.make_data_step()
        for sigma, next_rho in zip(schedule.sigmas, [*schedule.rhos[1:], schedule.rhos[-1]], strict=True):
            extrapolated = x if x is previous else torch.lerp(x, previous, -self.momentum)
            z = problem.denoise(prior, extrapolated, sigma)
            yield Step(z, {"level": sigma})
            previous = x
            x = data_step(z, next_rho)

    def iterate_with_filters(self, objective: Objective, betas: list[float], x: Tensor) -> Iterator[Step]:
        filters = objective.filters
        previous = x
        for beta in betas:
            extrapolated = torch.lerp(x, previous, -self.momentum)
            w = objective.penalty.shrink(filters.forward(extrapolated), objective.weight / beta)
            previous = x
            x = solve_quadratic(objective.problem, filters, beta, w, extrapolated, self.inner)
            yield Step(x, {"objective": objective(x), "beta": beta})
