"""A least-squares problem in the basis that diagonalizes its operator, where a data step needs no transform."""

from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from solvers.fidelity import GaussianFidelity
from solvers.linear import TensorMap
from solvers.operator import MIN_RHO, LinearMap
from solvers.problem import Problem


@dataclass(frozen=True)
class OrthogonalTransform:
    """A norm-preserving linear map `into` the diagonalizing basis, and its inverse `back`."""

    into: TensorMap
    back: TensorMap


IDENTITY_TRANSFORM = OrthogonalTransform(lambda x: x, lambda x: x)


@dataclass(frozen=True)
class DiagonalForm:
    """Transformed measurements `y` for which ‖gains · coordinates.into(x) − y‖ is the residual norm of any x."""

    coordinates: OrthogonalTransform
    gains: Tensor
    y: Tensor


@runtime_checkable
class SupportsDiagonalForm(Protocol):
    def get_diagonal_form(self, y: Tensor) -> DiagonalForm | None:
        """Return the diagonal form of the measurements `y`, if a fast transform diagonalizes the operator."""


class _DiagonalOperator(LinearMap):
    def __init__(self, gains: Tensor) -> None:
        self.gains = gains
        self.squared_gains = gains.square()

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gains

    def adjoint(self, y: Tensor) -> Tensor:
        return y * self.gains

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        back_projection = torch.addcmul(y, z, self.gains, value=-1).mul_(self.gains)
        return torch.addcdiv(z, back_projection, self.squared_gains + max(rho, MIN_RHO))


def diagonalize_problem(problem: Problem) -> tuple[Problem, OrthogonalTransform]:
    """Return the problem in its diagonalizing basis and the transform to it, or else the problem and the identity."""
    op = problem.op
    if problem.fidelity.is_white and isinstance(op, SupportsDiagonalForm) and (form := op.get_diagonal_form(problem.y)):
        fidelity = GaussianFidelity(form.y, problem.sigma)
        return replace(problem, op=_DiagonalOperator(form.gains), fidelity=fidelity), form.coordinates
    return problem, IDENTITY_TRANSFORM
