"""The solver contract."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from torch import Tensor

from priors.base import AnalysisPrior, Prior
from priors.errors import InputError
from solvers.operator import LinearMap
from solvers.problem import Problem

DEFAULT_MAX_ITERATIONS = 1000
"""The limit of a solver that states none. The longest built-in solve takes 400 iterations."""


@dataclass(frozen=True)
class Step:
    """What a solver yields for each iteration. A tensor in `figures` or as `done` has one value per image.

    Args:
        x: the estimate, a `(batch, channel, *spatial)` tensor.
        figures: metrics to record in the history, by name.
        done: whether the solver's stopping criterion is met.

    Example:
        >>> class Project(pnp.Solver):
        ...     def iterate(self, problem, prior, x):
        ...         yield pnp.Step(problem.data_step(x, rho=0.0), {"rho": 0.0}, done=True)
        >>> pnp.restore(np.tri(16), pnp.Identity((16, 16)), "l2", solver=Project(), sigma=0.1).status
        'converged'
    """

    x: Tensor
    figures: dict[str, Tensor | float] = field(default_factory=dict)
    done: Tensor | bool = False


@dataclass(frozen=True, kw_only=True)
class Solver(ABC):
    """An iterative algorithm. The driver handles stopping, progress, history and the check for non-finite values.

    Its `problem` has the operator `op`, the measurements `y`, their noise `sigma`, the data `fidelity` f, and a seeded
    `generator`. `problem.residual(x)` is −∇f(Ax), which is y − Ax for white noise. `problem.data_step(z, rho)` is
    argmin f(Ax) + rho/2 ‖x − z‖², and `problem.denoise(prior, x, level)` is the prior's step.

    Args:
        iterations: the iteration limit. By default it is the class attribute of that name, or else 1000.

    Example:
        >>> class ProximalGradient(pnp.Solver):
        ...     def iterate(self, problem, prior, x):
        ...         while True:
        ...             x = problem.denoise(prior, x + problem.op.adjoint(problem.residual(x)), 0.05)
        ...             yield pnp.Step(x)
        >>> op = pnp.Identity((16, 16))
        >>> len(pnp.restore(np.tri(16), op, "l2", solver=ProximalGradient(iterations=3), sigma=0.1).history)
        3
    """

    iterations: int | None = None
    derives_iterations: ClassVar[bool] = False
    """Whether `iterations=None` lets the solver derive the count from the problem."""

    def __post_init__(self) -> None:
        if self.iterations is None and not self.derives_iterations:
            # The generated __init__ ignores a plain `iterations = 200` in a subclass that is no dataclass.
            object.__setattr__(self, "iterations", type(self).iterations or DEFAULT_MAX_ITERATIONS)
        if self.iterations is not None and (not isinstance(self.iterations, int) or self.iterations < 1):
            raise InputError(f"iterations must be an integer of at least 1, not {self.iterations!r}")

    @property
    def fits_exact_data(self) -> bool:
        """Whether the driver projects the result onto Ax = y when the data have no noise."""
        return True

    def get_max_iterations(self, problem: Problem, prior: Prior) -> int:
        """Return the iteration limit on this problem."""
        return self.iterations or DEFAULT_MAX_ITERATIONS

    def check_prior_support(self, prior: Prior) -> str | None:
        """Return the requirement that `prior` does not meet, or `None`."""
        return None

    def check_operator_support(self, op: LinearMap) -> str | None:
        """Return the requirement that `op` does not meet, or `None`."""
        return None

    def has_objective(self, prior: Prior) -> bool:
        """Return True if the solver minimizes the shared `Objective` with this prior."""
        return False

    def needs_initial_estimate(self, problem: Problem, prior: Prior, constant_image: Tensor) -> bool:
        """Return True if a smooth estimate saves more time than it costs, compared with `constant_image`."""
        return True

    @abstractmethod
    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        """Yield a step for each iteration, starting from `x`."""


@dataclass(frozen=True, kw_only=True)
class AnalysisSolver(Solver):
    """A solver that requires an analysis prior, −log p(x) ∝ φ(Dx)."""

    def check_prior_support(self, prior: Prior) -> str | None:
        return None if isinstance(prior, AnalysisPrior) else "a prior made of filters and a penalty"

    def has_objective(self, prior: Prior) -> bool:
        return True
