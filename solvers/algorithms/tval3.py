"""TVAL3: an augmented Lagrangian method with alternating directions (Li, Yin, Jiang and Zhang 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.base import Prior
from priors.numerics.batches import broadcast_per_image, compute_squared_norms, sum_per_image
from solvers.base import AnalysisSolver, Step
from solvers.convergence import compute_relative_norms
from solvers.problem import Objective, Problem

REFERENCE_DECAY = 0.85
"""The decay of the non-monotone line search's reference value, as Zhang and Hager 2004 recommend."""
ARMIJO_FRACTION = 1e-5
"""The fraction of the predicted decrease that a step must achieve."""
BACKTRACKING_FACTOR, BACKTRACKING_COUNT = 0.6, 30
"""The line search tries step sizes down to 0.6³⁰ of the first, which is the precision of float32."""


@dataclass(frozen=True, kw_only=True)
class TVAL3(AnalysisSolver):
    """Minimizes L = φ(w) + β/2 ‖Dx − w − ν‖² + μ f(Ax − η), with the scaled multipliers ν and η.

    An iteration alternates `inner` times between shrinkage of w and one gradient step on x, of Barzilai-Borwein size
    under a non-monotone line search. Then ν ← ν − (Dx − w) and, without noise, η ← η − ∇f(Ax). With noise, μ = 1 / λ
    and η = 0. Only products with A are needed, never its data step.
    """

    beta: float
    """β, the penalty of the constraint w = Dx."""
    mu: float
    """μ, the penalty of the constraint Ax = y, for data without noise."""
    inner: int
    """The alternations per multiplier update."""
    tolerance: float
    """The solver stops once the relative change of the image is at most this."""

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        objective = Objective(problem, prior, x)
        op, fidelity, filters, penalty = problem.op, problem.fidelity, objective.filters, objective.penalty
        mu = 1 / objective.weight if problem.sigma else self.mu / op.gain**2
        responses = filters.forward(x)
        prediction = op.forward(x)
        split_multiplier = torch.zeros_like(responses)
        data_multiplier = torch.zeros_like(prediction)
        while True:
            previous = x
            reference = x.new_zeros(len(x))
            reference_weight = 0.0
            previous_exact_size = None
            for _ in range(self.inner):
                w = penalty.shrink(responses - split_multiplier, 1 / self.beta)
                split_residual = responses - w - split_multiplier
                shifted = prediction - data_multiplier
                value = penalty.value(w) + self.beta / 2 * compute_squared_norms(split_residual)
                value = (value + mu * fidelity.compute_loss(shifted)).detach()
                reference_weight = REFERENCE_DECAY * reference_weight + 1
                reference = torch.lerp(reference, value, 1 / reference_weight)

                model = fidelity.approximate_at(shifted)
                gradient = self.beta * filters.adjoint(split_residual)
                gradient = gradient + mu * op.adjoint(model.compute_gradient(shifted))
                response_change = filters.forward(gradient)
                prediction_change = op.forward(gradient)
                slope = compute_squared_norms(gradient)
                curvature = self.beta * compute_squared_norms(response_change) + 1e-30
                curvature = curvature + mu * sum_per_image(model.apply_weights(prediction_change.square()))
                # On a quadratic, the Barzilai-Borwein step size is the exact step size of the previous iteration.
                exact_size = slope / curvature
                first_size = exact_size if previous_exact_size is None else previous_exact_size
                step_size = _backtrack_step_size(first_size, slope, curvature, reference - value)
                previous_exact_size = exact_size

                x = x - broadcast_per_image(step_size, x) * gradient
                responses = responses - broadcast_per_image(step_size, responses) * response_change
                prediction = prediction - broadcast_per_image(step_size, prediction) * prediction_change
            split_multiplier = split_multiplier - (responses - w)
            if not problem.sigma:
                data_multiplier = data_multiplier - fidelity.compute_gradient(prediction)
            is_done = compute_relative_norms(x - previous, x) <= self.tolerance
            yield Step(x, {"objective": objective(x, responses)}, is_done)


def _backtrack_step_size(first_size: Tensor, slope: Tensor, curvature: Tensor, allowed_increase: Tensor) -> Tensor:
    """Return per image the largest trial step size that meets Armijo's condition, relaxed by `allowed_increase`."""
    exponents = torch.arange(BACKTRACKING_COUNT, device=first_size.device)[:, None]
    sizes = first_size * BACKTRACKING_FACTOR**exponents
    is_accepted = sizes * (0.5 * sizes * curvature - (1 - ARMIJO_FRACTION) * slope) <= allowed_increase
    return (sizes * is_accepted).amax(0)
