"""The image update that least squares, IRLS and half-quadratic splitting share."""

import torch
from torch import Tensor

from priors.base import Filters
from priors.numerics.batches import broadcast_per_image, sum_per_image
from solvers.line_search import damp_step
from solvers.linear import get_cg_limits, solve_conjugate_gradients
from solvers.operator import get_spectrum, make_preconditioner
from solvers.problem import Problem

CG_TOLERANCE = 0.03
"""The tolerance for a subproblem that changes in the next iteration, so that a more exact solve would be wasted."""


def solve_quadratic(
    problem: Problem,
    filters: Filters,
    weights: Tensor | float,
    target: Tensor | float,
    x: Tensor,
    cg_iterations: int,
    tolerance: float = CG_TOLERANCE,
) -> Tensor:
    """Return argmin f(Ax) + ½ Σ weights (Dx − target)², or a damped Newton step from `x` if f is not quadratic.

    One transform solves it if f is white, `weights` is a scalar, and A and D share a diagonalizing basis. Otherwise up
    to `cg_iterations` conjugate-gradient steps start from `x`.
    """
    op = problem.op
    weight = torch.as_tensor(weights, dtype=x.dtype).to(x.device)
    responses = filters.forward(x)
    prediction = op.forward(x)
    model = problem.fidelity.approximate_at(prediction)
    descent = filters.adjoint(weight * (target - responses)) - op.adjoint(model.compute_gradient(prediction))
    spectrum = get_spectrum(op, x) if model.is_white and weight.ndim == 0 else None
    if spectrum and (system := spectrum.add_scaled(filters.spectrum, weight)):
        return x + system.solve(descent)

    def apply_hessian(v: Tensor) -> Tensor:
        data_term = op.adjoint(model.apply_weights(op.forward(v)))
        if weight.ndim == 0 and filters.spectrum.basis == "any":  # a tight frame needs no transform
            return data_term + weight * filters.spectrum.values * v
        return data_term + filters.adjoint(weight * filters.forward(v))

    def compute_objective(v: Tensor) -> Tensor:
        penalty = sum_per_image(weight * (filters.forward(v) - target).square())
        return problem.fidelity.compute_loss(op.forward(v)) + penalty / 2

    varies_by_image = weight.ndim == responses.ndim
    mean_weight = broadcast_per_image(weight.flatten(1).mean(1), x) if varies_by_image else weight.mean()
    rho = mean_weight * torch.as_tensor(filters.spectrum.values).mean()
    limits = get_cg_limits(x, tolerance, cg_iterations)
    step = solve_conjugate_gradients(apply_hessian, descent, *limits, make_preconditioner(op, rho))
    return x + step if model is problem.fidelity else damp_step(compute_objective, x, step)
