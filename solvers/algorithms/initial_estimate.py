"""The baseline without a prior: the operator's initial estimate, such as filtered back-projection."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from priors.base import Prior
from solvers.base import Solver, Step
from solvers.operator import LinearMap
from solvers.problem import Problem


@dataclass(frozen=True, kw_only=True)
class InitialEstimateSolver(Solver):
    """Returns the initial estimate unchanged."""

    required_kind: str | None = None
    """The kind of task for which the estimate is what the method's name says, such as "ct" for `fbp`."""

    def check_operator_support(self, op: LinearMap) -> str | None:
        kind = getattr(op, "kind", None)
        return None if self.required_kind in (None, kind) else f"task={self.required_kind}, not a {kind} task"

    @property
    def fits_exact_data(self) -> bool:
        return False

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        yield Step(x, done=True)
