"""Tikhonov-regularized least squares."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.base import AnalysisPrior, Prior
from solvers.base import AnalysisSolver, Step
from solvers.convergence import compute_relative_norms
from solvers.problem import Objective, Problem
from solvers.quadratic import solve_quadratic


@dataclass(frozen=True, kw_only=True)
class LeastSquares(AnalysisSolver):
    """Minimizes f(Ax) + λ ‖Dx‖². For white noise that is the linear system (AᵀA + 2λ DᵀD) x = Aᵀy.

    An iteration is one transform, or a run of conjugate gradients. Later iterations refine the solution.
    """

    inner: int
    """The limit of conjugate-gradient steps per iteration."""
    tolerance: float
    """The solver stops once the relative change of the image is at most this."""

    def check_prior_support(self, prior: Prior) -> str | None:
        is_quadratic = isinstance(prior, AnalysisPrior) and prior.form(torch.zeros(1, 1, 8, 8)).penalty.p == 2
        return None if is_quadratic else "a prior with a quadratic penalty"

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        objective = Objective(problem, prior, x)
        weights = objective.weight * objective.penalty.weights(x.new_ones(()), 1.0)
        while True:
            previous = x
            x = solve_quadratic(problem, objective.filters, weights, 0.0, x, self.inner, self.tolerance)
            yield Step(x, {"objective": objective(x)}, compute_relative_norms(x - previous, x) <= self.tolerance)
