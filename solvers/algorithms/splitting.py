"""The choice of the splitting variable, which half-quadratic splitting and ADMM share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from priors.base import AnalysisPrior, Prior
from priors.errors import make_unknown_name_error
from solvers.base import Step
from solvers.problem import Objective, Problem
from solvers.schedule import AnnealedSolver, Schedule

SPLITS = ("filters", "image")


@dataclass(frozen=True, kw_only=True)
class SplittingSolver(AnnealedSolver):
    """Introduces an auxiliary variable: z = x for a denoiser, or w = Dx for an analysis prior."""

    split: str
    """With "filters", an analysis prior splits on w = Dx. With "image", every prior is used through `denoise`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split not in SPLITS:
            raise make_unknown_name_error("split", self.split, SPLITS)

    def has_objective(self, prior: Prior) -> bool:
        return self.split == "filters" and isinstance(prior, AnalysisPrior)

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        schedule = self.build_schedule(problem, prior)
        if not self.has_objective(prior):
            return self.iterate_with_denoiser(problem, prior, schedule, x)
        objective = Objective(problem, prior, x)
        betas = [objective.weight / objective.get_denoising_weight(sigma) for sigma in schedule.sigmas]
        return self.iterate_with_filters(objective, betas, x)

    @abstractmethod
    def iterate_with_denoiser(self, problem: Problem, prior: Prior, schedule: Schedule, x: Tensor) -> Iterator[Step]:
        """Yield the steps for the split z = x."""

    @abstractmethod
    def iterate_with_filters(self, objective: Objective, betas: list[float], x: Tensor) -> Iterator[Step]:
        """Yield the steps for the split w = Dx. At each penalty β, shrinkage by λ / β removes noise of that σₖ."""
