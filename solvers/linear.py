"""Preconditioned conjugate gradients (Hestenes and Stiefel 1952), for each image of a batch independently."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from priors.numerics.batches import compute_inner_products
from solvers.convergence import should_stop

TensorMap = Callable[[Tensor], Tensor]

CG_MAX_ITERATIONS = 30
"""The iteration limit of a cold start."""
CG_WARM_START_ITERATIONS = 18
"""The limit of a warm start while sigma decreases. On CT and weighted blur it ends within 0.03 dB of a cold start."""
CG_INEXACT_ITERATIONS = 7
"""The limit of a warm start under a fixed objective, with the same accuracy."""


def get_cg_limits(like: Tensor, tolerance: float = 1e-3, iterations: int = CG_MAX_ITERATIONS) -> tuple[int, float]:
    """Return the iteration limit and the tolerance of an inner solve on tensors of the dtype of `like`.

    Float64 is solved to rounding. In float32 the outer iteration corrects an inexact solve.
    """
    return (5000, 1e-12) if like.dtype == torch.float64 else (iterations, tolerance)


def solve_conjugate_gradients(
    matrix: TensorMap,
    rhs: Tensor,
    iterations: int,
    tolerance: float,
    precondition: TensorMap = lambda residual: residual,
    initial_direction: Tensor | None = None,
) -> Tensor:
    """Return the solution s of `matrix(s) = rhs`, for a symmetric positive semidefinite `matrix`.

    Gradients follow from the implicit function theorem, ds = M⁻¹(d rhs − dM s), so no iterate is stored.

    Args:
        matrix: the product with M.
        rhs: the right-hand sides, `(batch, ...)`.
        iterations: the iteration limit.
        tolerance: the residual at which an image stops, relative to its `rhs`.
        precondition: a symmetric approximation of M⁻¹.
        initial_direction: the iteration starts from the optimal multiple of this.
    """
    solution = _run_conjugate_gradients(matrix, rhs, iterations, tolerance, precondition, initial_direction)
    if not torch.is_grad_enabled() or not (defect := rhs - matrix(solution)).requires_grad:
        return solution
    apply_inverse = partial(
        solve_conjugate_gradients,
        matrix,
        iterations=max(iterations, CG_MAX_ITERATIONS),
        tolerance=tolerance,
        precondition=precondition,
    )
    return solution + _ImplicitGradient.apply(defect, apply_inverse)


class _ImplicitGradient(torch.autograd.Function):
    """Zero in the forward pass, with the Jacobian M⁻¹ in the backward pass."""

    @staticmethod
    def forward(ctx: Any, defect: Tensor, apply_inverse: TensorMap) -> Tensor:
        ctx.apply_inverse = apply_inverse
        return torch.zeros_like(defect)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.apply_inverse(gradient), None


@torch.no_grad()
def _run_conjugate_gradients(
    matrix: TensorMap,
    rhs: Tensor,
    iterations: int,
    tolerance: float,
    precondition: TensorMap,
    initial_direction: Tensor | None,
) -> Tensor:
    tiny = torch.finfo(rhs.dtype).tiny
    solution = torch.zeros_like(rhs)
    residual = rhs
    direction = precondition(residual)
    residual_energy = compute_inner_products(residual, direction)
    target_energy = tolerance**2 * residual_energy
    if initial_direction is not None:
        product = matrix(initial_direction)
        curvature = compute_inner_products(initial_direction, product).clamp(min=tiny)
        step_size = compute_inner_products(initial_direction, residual) / curvature
        solution = step_size * initial_direction
        residual = residual - step_size * product
        direction = precondition(residual)
        residual_energy = compute_inner_products(residual, direction)
    for iteration in range(iterations):
        is_converged = residual_energy <= target_energy
        if should_stop(is_converged, iteration):
            break
        product = matrix(direction)
        step_size = residual_energy * ~is_converged / compute_inner_products(direction, product).clamp(min=tiny)
        solution.addcmul_(direction, step_size)
        residual = torch.addcmul(residual, product, -step_size)
        preconditioned_residual = precondition(residual)
        previous_energy = residual_energy.clamp(min=tiny)
        residual_energy = compute_inner_products(residual, preconditioned_residual)
        direction = torch.addcmul(preconditioned_residual, direction, residual_energy / previous_energy)
    return solution
