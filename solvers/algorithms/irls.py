"""Iteratively reweighted least squares (Levin et al. 2007)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from priors.base import Prior
from solvers.base import AnalysisSolver, Step
from solvers.problem import Objective, Problem
from solvers.quadratic import solve_quadratic


@dataclass(frozen=True, kw_only=True)
class IRLS(AnalysisSolver):
    """Majorizes the penalty |w|ᵖ by a parabola at the current responses, with a geometrically decreasing εₖ:

    c    = p max(|D xₖ|, εₖ)ᵖ⁻²
    xₖ₊₁ = argmin f(Ax) + λ/2 Σ c (Dx)²
    """

    start: float
    """The initial ε."""
    floor: float
    """The final ε."""
    inner: int
    """The limit of conjugate-gradient steps per iteration."""

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        objective = Objective(problem, prior, x)
        responses = objective.filters.forward(x)
        for epsilon in np.geomspace(self.start, self.floor, self.get_max_iterations(problem, prior)).tolist():
            weights = objective.weight * objective.penalty.weights(responses, epsilon)
            x = solve_quadratic(problem, objective.filters, weights, 0.0, x, self.inner)
            responses = objective.filters.forward(x)
            yield Step(x, {"objective": objective(x, responses)})
